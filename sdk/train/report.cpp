#include "train/report.h"

#include <algorithm>
#include <numeric>

#include "capture/image_io.h"

namespace msp {
namespace {

constexpr float kErrorGain = 4;

std::filesystem::path made(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(Status::io, "{}: cannot make the folder: {}", folder.string(), error.message());
  return folder;
}

// By number, so that no photo's name has to be a file's or an address.
std::string picture_name(std::size_t view, const char* kind) {
  return fmt::format("report-{}-{}.jpg", view, kind);
}

// For an element's text, not an attribute.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) safe += c == '&' ? "&amp;" : (c == '<' ? "&lt;" : std::string(1, c));
  return safe;
}

constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Metrosplat report</title>
<style>
body { font: 15px sans-serif; margin: 1em 2em; }
h2 { font-size: 1em; margin: 1.5em 0 0.4em; }
div { display: grid; grid-template-columns: repeat(3, 1fr); gap: 4px; }
img { display: block; width: 100%; }
</style>
)";

}  // namespace

Report::Report(const std::filesystem::path& folder)
    : folder_(made(folder)), page_(folder_ / "report.html"), waiting_(folder_) {}

void Report::add_view(std::size_t view, ImageSize size, std::span<const float> photo,
                      std::span<const float> render) {
  const auto write = [&](const char* kind, const auto& level_at) {
    const std::filesystem::path file = folder_ / picture_name(view, kind);
    const std::vector<std::byte> bytes = encode_jpeg(file, image_of_levels(size, level_at));
    const std::uint64_t offset = pictures_.empty() ? 0 : pictures_.back().offset + pictures_.back().length;
    waiting_.write_at(offset, bytes);
    pictures_.push_back({file, offset, bytes.size()});
  };
  write("photo", [&](std::size_t i) { return photo[i]; });
  write("render", [&](std::size_t i) { return render[i]; });
  write("error", [&](std::size_t i) { return kErrorGain * abs(render[i] - photo[i]); });
}

void Report::finish(const Evaluation& evaluation) {
  const std::vector<ViewScore>& views = evaluation.views;
  std::string text = kHead + fmt::format(
                                 "<h1>PSNR {:.2f} dB, SSIM {:.3f}</h1>\n"
                                 "<p>Views: {}, the worst first. Each has its photo, its render, and their "
                                 "difference times {:g}.</p>\n",
                                 evaluation.mean.psnr, evaluation.mean.ssim, views.size(), kErrorGain);
  if (evaluation.trained_views != 0) {
    text += fmt::format(
        "<p><strong>The scene was trained on {} of them, so the scores flatter it.</strong></p>\n",
        evaluation.trained_views);
  }
  std::vector<std::size_t> order(views.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t view) { return views[view].score.psnr; });
  for (const std::size_t view : order) {
    const auto& [name, score] = views[view];
    text +=
        fmt::format("<h2>{:.2f} dB, SSIM {:.3f}: {}</h2>\n<div>\n", score.psnr, score.ssim, escaped(name));
    for (const char* kind : {"photo", "render", "error"}) {
      text += fmt::format("<a href=\"{0}\"><img src=\"{0}\" alt=\"{1}\" loading=\"lazy\"></a>\n",
                          picture_name(view, kind), kind);
    }
    text += "</div>\n";
  }
  page_.write(text + "</html>\n");
  for (const Picture& picture : pictures_) {
    std::vector<std::byte> bytes(picture.length);
    waiting_.read_at(picture.offset, bytes);
    write_file(picture.file, bytes);
  }
  page_.commit();
}

}  // namespace msp

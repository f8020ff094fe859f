#include <turbojpeg.h>

#include <algorithm>
#include <cmath>

#include "tool.h"

namespace msp::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class ReportOption : public WithCapture {
 protected:
  ReportOption() { run_json(train({"--steps", "20"})); }

  std::vector<unsigned char> picture(std::size_t view, const std::string& kind) const {
    const std::string bytes = read_bytes(report_ / ("report-" + std::to_string(view) + "-" + kind + ".jpg"));
    std::vector<unsigned char> levels(std::size_t{3} * 48 * 36);
    tjhandle decoder = tjInitDecompress();
    EXPECT_EQ(tjDecompress2(decoder, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                            levels.data(), 48, 0, 36, TJPF_RGB, 0),
              0);
    tjDestroy(decoder);
    return levels;
  }

  const std::filesystem::path report_ = path("new/informe é");
};

TEST_F(ReportOption, ShowsTheWorstViewFirstWithPicturesThatHaveItsScore) {
  const json views =
      run_json({"eval", scene_, capture_, "--holdout", "2", "--report", report_}).at("per_view");
  const std::string page = read_bytes(report_ / "report.html");
  EXPECT_THAT(page, HasSubstr("trained on 4 of them"));
  std::vector<std::pair<std::size_t, double>> by_place;
  for (std::size_t view = 0; view < views.size(); ++view) {
    const std::size_t place = page.find(views[view].at("name").get<std::string>());
    ASSERT_EQ(page.find("report-", place), page.find("report-" + std::to_string(view) + "-photo.jpg"));
    by_place.emplace_back(place, views[view].at("psnr"));

    const auto photo = picture(view, "photo"), render = picture(view, "render"),
               error = picture(view, "error");
    double squares = 0, misses = 0;
    for (std::size_t i = 0; i < photo.size(); ++i) {
      squares += std::pow((photo[i] - render[i]) / 255.0, 2);
      misses += std::abs(error[i] - std::min(255, 4 * std::abs(photo[i] - render[i])));
    }
    // JPEG moves each level a little.
    EXPECT_NEAR(-10 * std::log10(squares / double(photo.size())), by_place.back().second, 0.3);
    EXPECT_LT(misses / double(photo.size()), 16);
  }
  std::ranges::sort(by_place);
  EXPECT_TRUE(std::ranges::is_sorted(by_place, {}, [](const auto& one) { return one.second; }));
}

TEST_F(ReportOption, KeepsAPhotosNameAsTextAndOtherFilesAsTheyAre) {
  const std::string name = "<b onclick=\"a\">&amp;.jpg";
  std::filesystem::copy_file(capture_ + "/images/" + files_in(capture_ + "/images").front(), folder_ / name);
  const json frame{{"file_path", name}, {"transform_matrix", {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 5}}}};
  write_bytes(path("transforms.json"), json{{"fl_x", 50}, {"frames", {frame}}}.dump());
  write_bytes(report_ / "index.html", "mine");
  run_json({"eval", scene_, path("transforms.json"), "--report", report_});
  EXPECT_THAT(read_bytes(report_ / "report.html"), HasSubstr(": &lt;b onclick=\"a\">&amp;amp;.jpg</h2>"));
  EXPECT_EQ(read_bytes(report_ / "index.html"), "mine");
  EXPECT_EQ(files_in(report_).size(), 5);
}

TEST_F(ReportOption, ThatFailsHalfWayLeavesTheEarlierOneWhole) {
  run_json({"eval", scene_, capture_, "--report", report_});
  const auto files = files_in(report_);
  const std::string picture = read_bytes(report_ / "report-0-render.jpg");
  const std::string last = capture_ + "/images/" + files_in(capture_ + "/images").back();
  std::filesystem::resize_file(last, std::filesystem::file_size(last) - 20);
  EXPECT_THAT(run({"eval", scene_, capture_, "--report", report_, "--holdout", "1", "--downscale", "2"}),
              Exits(1, "damaged"));
  EXPECT_EQ(files_in(report_), files);
  EXPECT_TRUE(read_bytes(report_ / "report-0-render.jpg") == picture);
}

TEST_F(ReportOption, ReplacesAPictureThroughItsLinkAndKeepsItsPermissions) {
  namespace fs = std::filesystem;
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  write_bytes(report_ / "kept.jpg", "old");
  fs::permissions(report_ / "kept.jpg", kPrivate);
  fs::create_symlink("kept.jpg", report_ / "report-0-render.jpg");
  run_json({"eval", scene_, capture_, "--report", report_});
  EXPECT_TRUE(fs::is_symlink(report_ / "report-0-render.jpg"));
  EXPECT_TRUE(read_bytes(report_ / "kept.jpg").starts_with("\xff\xd8"));
  EXPECT_EQ(fs::status(report_ / "kept.jpg").permissions(), kPrivate);
}

TEST_F(ReportOption, ThatCannotBeWrittenIsRefused) {
  EXPECT_THAT(run({"eval", scene_, capture_, "--report", scene_}), Exits(1, "cannot make the folder"));
}

}  // namespace
}  // namespace msp::test

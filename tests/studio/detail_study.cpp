// Scores levels of detail against the finest level, drawn at four times the size and shrunk, and prints each
// scene and size as a line of JSON. tests/benchmark.sh calls it.
//   detail_study DEVICE CAPTURE DOWNSCALES SCENE[@PIXELS]...
// DOWNSCALES is a list such as "1,4,16". The first scene is the reference for all.
#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "metrosplat/metrosplat.hpp"

namespace {

using namespace metrosplat;
using Pixels = std::vector<float>;

constexpr std::uint64_t kViews = 6;
constexpr std::size_t kZoom = 4;

struct View {
  msp_camera camera;
  Pixels reference;
};

Pixels reference_for(Renderer& renderer, msp_camera camera) {
  const std::size_t width = camera.width, height = camera.height;
  camera.width *= kZoom;
  camera.height *= kZoom;
  // Of a lens's parameters, these are the ones in pixels.
  for (int i = 0; i < 4; ++i) camera.parameters[i] *= kZoom;
  msp_render_options finest = MSP_RENDER_OPTIONS_INIT;
  finest.detail = 0;
  Frame frame;
  renderer.render(camera, frame, finest);
  Pixels shrunk(3 * width * height);
  tbb::parallel_for(std::size_t{0}, height, [&](std::size_t row) {
    const float* in = &frame.colour()[3 * row * kZoom * camera.width];
    for (std::size_t i = 0; i < 3 * kZoom * camera.width; ++i) {
      shrunk[3 * (row * width + i / 3 % camera.width / kZoom) + i % 3] +=
          std::clamp(in[i], 0.0F, 1.0F) / (kZoom * kZoom);
    }
  });
  return shrunk;
}

void score(const Context& context, const std::string& run, const std::vector<std::vector<View>>& sizes) {
  const std::size_t at = run.rfind('@');
  const Scene scene(context, run.substr(0, at));
  msp_render_options options = MSP_RENDER_OPTIONS_INIT;
  if (at != std::string::npos) options.detail = std::stod(run.substr(at + 1));
  Renderer renderer(context, scene);
  Frame frame;
  std::string widths, scores, counts;
  for (const std::vector<View>& views : sizes) {
    double psnr = 0, splats = 0;
    for (const auto& [camera, reference] : views) {
      renderer.render(camera, frame, options);
      double squares = 0;
      for (std::size_t i = 0; i < reference.size(); ++i)
        squares += std::pow(std::clamp(frame.colour()[i], 0.0F, 1.0F) - reference[i], 2);
      psnr -= 10 * std::log10(squares / double(reference.size())) / double(views.size());
      splats += double(renderer.info().splats) / double(views.size());
    }
    const char* comma = widths.empty() ? "" : ",";
    widths += fmt::format("{}{}", comma, views[0].camera.width);
    scores += fmt::format("{}{:.2f}", comma, psnr);
    counts += fmt::format("{}{:.0f}", comma, splats);
  }
  fmt::print(R"({{"scene":"{}","width":[{}],"psnr":[{}],"splats":[{}]}})"
             "\n",
             run.substr(run.rfind('/') + 1), widths, scores, counts);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 4)
    throw std::invalid_argument("usage: detail_study DEVICE CAPTURE DOWNSCALES SCENE[@PIXELS]...");
  msp_context_options options = MSP_CONTEXT_OPTIONS_INIT;
  options.device = words[0].c_str();
  const Context context(options);
  const Capture capture(context, words[1]);
  std::vector<std::vector<View>> sizes;
  {
    Renderer renderer(context, Scene(context, words[3].substr(0, words[3].rfind('@'))));
    std::istringstream downscales(words[2]);
    for (std::string downscale; std::getline(downscales, downscale, ',');) {
      std::vector<View>& views = sizes.emplace_back();
      for (std::uint64_t view = 0; view < kViews; ++view) {
        const msp_camera camera =
            downscaled(capture.camera(view * capture.info().photos / kViews), std::stoul(downscale));
        views.push_back({camera, reference_for(renderer, camera)});
      }
    }
  }
  for (std::size_t run = 3; run < words.size(); ++run) score(context, words[run], sizes);
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

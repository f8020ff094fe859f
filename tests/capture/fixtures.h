// Captures for the tests, written without the SDK's own writers.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "capture/capture.h"
#include "support/files.h"

namespace msp::test {

// A JPEG of the image's colour. `segment` is put right after the start-of-image marker.
std::string jpeg_bytes(const Image& image, const std::string& segment = {});

enum PngColour : std::uint8_t { kGrey = 0, kRgb = 2, kPalette = 3, kGreyAlpha = 4, kRgba = 6 };
std::string png_chunk(const std::string& type, const std::string& data);
// `samples` has rows of whole bytes. `chunks` is put before the pixels.
std::string png_bytes(ImageSize size, PngColour colour, int depth, const std::vector<std::uint8_t>& samples,
                      const std::string& chunks = {});

Image flat_image(ImageSize size, Rgba8 colour);
Image random_image(ImageSize size, unsigned seed);

// A small COLMAP model, whose fields a test may change before writing it.
struct Model {
  struct Calibration {
    std::uint32_t id;
    std::int32_t model_id;
    std::string model;
    std::uint64_t width, height;
    std::vector<double> parameters;
  };
  struct View {
    std::array<double, 7> pose;  // Quaternion from w, and translation.
    std::uint32_t camera;
    std::string name;
    std::uint64_t keypoints;
  };
  struct Point {
    std::array<double, 3> position;
    std::array<std::uint8_t, 3> colour;
    std::uint64_t track;
  };

  std::vector<Calibration> cameras{{7, 1, "PINHOLE", 32, 24, {40, 42, 17.5, 11}},
                                   {2, 0, "SIMPLE_PINHOLE", 12, 20, {30, 6, 10}}};
  std::vector<View> views{{{1, 0, 0, 0, 1, 2, 3}, 7, "b.jpg", 0},
                          {{0.5, 0.5, 0.5, 0.5, 1, 2, 3}, 2, "día 1/a (2).jpg", 2},
                          {{0, 0, 2, 0, -4, 5, 0.25}, 7, "a.jpg", 0}};
  std::vector<Point> points{{{1.5, -2, 3}, {10, 20, 30}, 2},
                            {{500000.125, 5000000.25, -1e-3}, {255, 0, 7}, 0}};

  void write(const std::filesystem::path& folder, bool binary = true) const;
  void write_photos(const std::filesystem::path& folder, std::uint32_t downscale = 1) const;
  // As sparse/0 and images.
  void write_capture(const std::filesystem::path& folder, bool binary = true) const;
};

// Checks against values worked out by hand for an unchanged Model.
void expect_default_model(const Capture& capture);

struct Opened {
  Capture capture;
  std::vector<std::string> warnings;
};
Opened open(const std::filesystem::path& path);

// Expects an Error with this status, whose message holds each of `words`.
void expect_failure(const std::function<void()>& job, Status status, const std::vector<std::string>& words);
void expect_refused(const std::filesystem::path& capture, Status status,
                    const std::vector<std::string>& words);

}  // namespace msp::test

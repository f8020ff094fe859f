// COLMAP's sparse models: the files cameras, images, points3D, rigs and frames, as .bin or as .txt.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "capture/capture.h"

namespace msp {

struct ColmapModel {
  std::filesystem::path folder;
  bool binary = true;

  // `stem` is one of those five names.
  std::filesystem::path file(const std::string& stem) const {
    return folder / (stem + (binary ? ".bin" : ".txt"));
  }
};

// The photos have no source, and their cameras have the size that the model states.
std::vector<Photo> read_colmap_photos(const ColmapModel& model, const Monitor& monitor);
std::vector<SeedPoint> read_colmap_points(const ColmapModel& model, const Monitor& monitor);

// Writes a binary model, without keypoints or tracks, into a folder that exists.
void write_colmap_model(const std::filesystem::path& folder, std::span<const Photo> photos,
                        std::span<const SeedPoint> points);

}  // namespace msp

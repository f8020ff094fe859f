#include "arguments.h"
#include "capture/diagnosis.h"
#include "capture/driving/log.h"
#include "capture/point_cloud.h"
#include "handles.h"
#include "photo.h"

using namespace msp;
using namespace msp::api;

namespace {

std::shared_ptr<const Image> read_pixels(const msp_photo& photo, ImageSize size) {
  check_range(photo.channels, 3, 4, "photo->channels");
  const std::uint64_t count = std::uint64_t{size.width} * size.height;
  if (photo.pixel_bytes != count * photo.channels) {
    fail(Status::argument, "{}: pixel_bytes is {}, but {}x{} with {} channels takes {}", photo.name,
         photo.pixel_bytes, size.width, size.height, photo.channels, count * photo.channels);
  }
  const std::uint8_t* bytes = &need(photo.pixels, "photo->pixels");
  auto image = std::make_shared<Image>(Image{size.width, size.height, std::vector<Rgba8>(count)});
  for (Rgba8& pixel : image->pixels) {
    const std::uint8_t alpha = photo.channels == 4 ? bytes[3] : 255;
    const auto premultiplied = [&](int channel) {
      return std::uint8_t((bytes[channel] * alpha + 127) / 255);
    };
    pixel = {premultiplied(0), premultiplied(1), premultiplied(2), alpha};
    bytes += photo.channels;
  }
  for (std::size_t i = 0; photo.mask != nullptr && i < count; ++i) {
    if (photo.mask[i] == 0) image->pixels[i] = kIgnoredPixel;
  }
  return image;
}

std::shared_ptr<const DepthMap> read_depths(const float* depths, ImageSize size) {
  const std::span all(depths, std::size_t{size.width} * size.height);
  check_finite(depths, all.size(), 1, "photo->depths");
  if (const float least = std::ranges::min(all); least < 0)
    fail(Status::argument, "photo->depths holds {}", least);
  return std::make_shared<DepthMap>(DepthMap{size.width, size.height, {all.begin(), all.end()}});
}

const Photo& photo_of(const msp_capture* capture, std::uint64_t index) {
  return item(capture_of(capture).photos, index, "photo");
}

CaptureOptions read_capture_options(const msp_capture_options* given) {
  const auto own = read_options<msp_capture_options>(given, MSP_CAPTURE_OPTIONS_INIT);
  CaptureOptions options;
  if (own.crs != nullptr) options.crs = read_path(own.crs, "options->crs");
  for (std::uint64_t i = 0; i < own.lidar_count; ++i)
    options.lidar.push_back(read_path((&need(own.lidar, "options->lidar"))[i], "a path of options->lidar"));
  options.max_lidar_points = read_automatic<std::uint64_t>(own.max_lidar_points, "max_lidar_points", 1)
                                 .value_or(options.max_lidar_points);
  options.align_lidar =
      read_automatic<bool>(own.align_lidar, "align_lidar", 0, 1).value_or(options.align_lidar);
  options.runs_colmap =
      read_automatic<bool>(own.run_colmap, "run_colmap", 0, 1).value_or(options.runs_colmap);
  return options;
}

void append_points(std::vector<SeedPoint>& points, const double* positions, const uint8_t* colours,
                   uint64_t count) {
  check_finite(positions, count, 3, "positions");
  const std::size_t first = points.size();
  points.resize(first + count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto channel = [&](int index) { return colours != nullptr ? colours[3 * i + index] : kNoColour; };
    points[first + i] = {load3(positions + 3 * i), {channel(0), channel(1), channel(2)}};
  }
}

}  // namespace

Photo msp::api::with_pixels(Photo photo, const msp_photo* given) {
  const auto own = read_struct<msp_photo>(given, MSP_PHOTO_INIT, "photo");
  photo.name = read_path(own.name, "photo->name");
  photo.source = read_pixels(own, photo.camera.size);
  if (own.depths != nullptr) photo.depths = read_depths(own.depths, photo.camera.size);
  return photo;
}

const char* msp_lens_get_name(uint32_t lens) {
  return lens < kLensModels ? name_of(LensModel(lens)) : nullptr;
}

msp_status msp_camera_downscale(msp_camera* camera, uint32_t downscale) {
  return guard([&] {
    check_range(downscale, 1, kMaxImageSide, "downscale");
    write_camera(camera, downscaled(read_camera(camera), downscale));
  });
}

msp_status msp_capture_open(const msp_context* context, const char* path, const msp_capture_options* options,
                            msp_capture** out) {
  return guard_new(out, [&] {
    const Monitor& monitor = context_of(context)->monitor;
    msp_capture opened{open_capture(read_path(path), monitor, read_capture_options(options))};
    diagnose(opened.capture, monitor);
    return opened;
  });
}

void msp_capture_release(msp_capture* capture) { delete capture; }

msp_status msp_capture_get_info(const msp_capture* capture, msp_capture_info* info) {
  return guard([&] {
    const Capture& own = capture_of(capture);
    const auto count = [&](const auto& test) {
      return std::uint64_t(std::ranges::count_if(own.photos, test));
    };
    std::uint64_t lidar_points = own.lidar.size();
    for (const Sweep& sweep : own.sweeps) lidar_points += sweep.point_count;
    write_struct(info,
                 {.photos = own.photos.size(),
                  .cameras = own.camera_count,
                  .points = own.points.size(),
                  .lidar_points = lidar_points,
                  .gps_photos = own.gps.photos,
                  .gps_rms = own.gps.rms,
                  .masks = count([](const Photo& photo) { return !photo.mask.empty(); }),
                  .depth_maps = count(&Photo::has_depths),
                  .frames = own.drive ? own.drive->frames.size() : 0,
                  .sweeps = own.sweeps.size(),
                  .actors = own.drive ? own.drive->actors.size() : 0},
                 "info");
  });
}

msp_status msp_capture_get_name(const msp_capture* capture, uint64_t photo, const char** name) {
  return guard([&] { need(name, "name") = photo_of(capture, photo).name.c_str(); });
}

msp_status msp_capture_get_path(const msp_capture* capture, uint64_t photo, const char** path) {
  return guard([&] {
    const auto* file = std::get_if<std::filesystem::path>(&photo_of(capture, photo).source);
    need(path, "path") = file != nullptr ? file->c_str() : "";
  });
}

msp_status msp_capture_get_camera(const msp_capture* capture, uint64_t photo, msp_camera* camera) {
  return guard([&] { write_camera(camera, photo_of(capture, photo).camera); });
}

msp_status msp_capture_builder_create(msp_capture_builder** out) {
  return guard_new(out, [] { return msp_capture_builder{}; });
}

void msp_capture_builder_release(msp_capture_builder* builder) { delete builder; }

msp_status msp_capture_builder_add_photo(msp_capture_builder* builder, const msp_photo* photo,
                                         const msp_camera* camera) {
  return guard([&] {
    Capture& capture = need(builder, "builder").capture;
    if (capture.drive)
      fail(Status::argument, "a drive takes its photos from msp_capture_builder_add_frame_photo()");
    capture.photos.push_back(with_pixels({.camera = read_camera(camera)}, photo));
  });
}

msp_status msp_capture_builder_add_points(msp_capture_builder* builder, const double* positions,
                                          const uint8_t* colours, uint64_t count) {
  return guard([&] {
    std::vector<SeedPoint>& points = need(builder, "builder").capture.points;
    if (count != 0) need(colours, "colours");
    append_points(points, positions, colours, count);
  });
}

msp_status msp_capture_builder_add_lidar(msp_capture_builder* builder, const double* positions,
                                         const uint8_t* colours, uint64_t count) {
  return guard([&] { append_points(need(builder, "builder").capture.lidar, positions, colours, count); });
}

msp_status msp_capture_builder_build(const msp_capture_builder* builder, msp_capture** out) {
  return guard_new(out, [&] {
    msp_capture result{need(builder, "builder").capture};
    finish_capture(result.capture);
    if (result.capture.drive) measure_delays(result.capture);
    return result;
  });
}

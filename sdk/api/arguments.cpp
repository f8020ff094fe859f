#include "arguments.h"

#include "core/image.h"

namespace msp::api {
namespace {

static_assert(kMaxImageSide == MSP_MAX_IMAGE_SIDE && kMaxShDegree == MSP_MAX_SH_DEGREE);

static_assert(MSP_LENS_ORTHOGRAPHIC == int(LensModel::orthographic));
static_assert(MSP_MAX_LENS_PARAMETERS == 4 + std::tuple_size_v<Lens::Coefficients>);

Lens read_lens(const msp_camera& camera) {
  const double* given = camera.parameters;
  check_finite(given, 1, MSP_MAX_LENS_PARAMETERS, "camera->parameters");
  if (camera.lens >= kLensModels) fail(Status::argument, "camera->lens is {}, which is no lens", camera.lens);
  Lens lens{given[0], given[1], given[2], given[3], LensModel(camera.lens)};
  std::copy_n(given + 4, lens.k.size(), lens.k.begin());
  if (const std::string fault = lens.fault(); !fault.empty()) fail(Status::argument, "camera: {}", fault);
  return lens;
}

void write_lens(msp_camera& camera, const Lens& lens) {
  camera.lens = std::uint32_t(lens.model);
  std::ranges::copy(lens.k,
                    std::ranges::copy(std::array{lens.fx, lens.fy, lens.cx, lens.cy}, camera.parameters).out);
}

Pose read_pose(const msp_camera& camera) {
  check_finite(camera.rotation, 3, 3, "camera->rotation");
  check_finite(camera.position, 1, 3, "camera->position");
  const Mat3d r{load3(camera.rotation), load3(camera.rotation + 3), load3(camera.rotation + 6)};
  if (!is_rotation(r)) {
    fail(Status::argument, "camera->rotation is not a rotation: it must be orthonormal, and not a mirror");
  }
  return {r, load3(camera.position)};
}

SpzAxes read_spz_axes(std::uint32_t axes) {
  check_range(axes, MSP_SPZ_AXES_SPEC, MSP_SPZ_AXES_PLY, "spz_axes");
  return axes == MSP_SPZ_AXES_PLY ? SpzAxes::ply : SpzAxes::spec;
}

}  // namespace

std::filesystem::path read_path(const char* path, const char* name) {
  if (need(path, name) == '\0') fail(Status::argument, "{} is empty", name);
  return path;
}

void check_range(std::int64_t value, std::int64_t low, std::int64_t high, const char* name) {
  if (value < low) fail(Status::argument, "{} is {}, but must be at least {}", name, value, low);
  if (value > high) fail(Status::argument, "{} is {}, but must be at most {}", name, value, high);
}

std::optional<Vec3f> read_background(std::span<const float, 3> colour) {
  if (std::ranges::count(colour, float{MSP_AUTO}) == 3) return {};
  if (!std::ranges::all_of(colour, [](float value) { return value >= 0 && value <= 1; })) {
    fail(Status::argument, "background is {}, {}, {}, but each must be from 0 to 1", colour[0], colour[1],
         colour[2]);
  }
  return load3(colour.data());
}

ImageSize read_size(std::uint32_t width, std::uint32_t height) {
  check_range(width, 1, kMaxImageSide, "width");
  check_range(height, 1, kMaxImageSide, "height");
  return {width, height};
}

Camera read_camera(const msp_camera* given) {
  const auto camera = read_struct<msp_camera>(given, MSP_CAMERA_INIT, "camera");
  const Camera result{read_size(camera.width, camera.height),
                      read_lens(camera),
                      read_pose(camera),
                      camera.time,
                      {camera.readout[0], camera.readout[1], camera.exposure},
                      {load3(camera.velocity), load3(camera.angular_velocity)}};
  if (const std::string fault = result.timing_fault(); !fault.empty())
    fail(Status::argument, "camera: {}", fault);
  return result;
}

void write_camera(msp_camera* out, const Camera& camera) {
  msp_camera result{.width = camera.size.width,
                    .height = camera.size.height,
                    .time = camera.time,
                    .readout = {camera.shutter.across, camera.shutter.down},
                    .exposure = camera.shutter.exposure};
  store3(result.velocity, camera.velocity.linear);
  store3(result.angular_velocity, camera.velocity.angular);
  write_lens(result, camera.lens);
  store3(result.rotation, camera.pose.rotation.x);
  store3(result.rotation + 3, camera.pose.rotation.y);
  store3(result.rotation + 6, camera.pose.rotation.z);
  store3(result.position, camera.pose.position);
  write_struct(out, result, "camera");
}

msp_splats read_splats(const msp_splats* given) {
  const auto splats = read_struct<msp_splats>(given, MSP_SPLATS_INIT, "splats");
  check_range(splats.sh_degree, 0, kMaxShDegree, "splats->sh_degree");
  return splats;
}

Frame read_frame(const msp_frame* given, ImageSize size) {
  const auto frame = read_struct<msp_frame>(given, MSP_FRAME_INIT, "frame");
  if (frame.pixels < std::uint64_t{size.width} * size.height) {
    fail(Status::argument, "frame->pixels is {}, too few for {}x{}", frame.pixels, size.width, size.height);
  }
  return {frame.colour, frame.alpha, frame.depth, frame.median_depth, frame.normal};
}

Appearance read_appearance(const msp_render_options* given, Appearance appearance) {
  const auto options = read_options<msp_render_options>(given, MSP_RENDER_OPTIONS_INIT);
  appearance.background = read_background(options.background).value_or(appearance.background);
  appearance.antialiased =
      read_automatic<bool>(options.antialiased, "antialiased", 0, 1).value_or(appearance.antialiased);
  return appearance;
}

StreamOptions read_stream_options(const msp_render_options* given) {
  const auto options = read_options<msp_render_options>(given, MSP_RENDER_OPTIONS_INIT);
  const double detail = options.detail == MSP_AUTO ? kDefaultDetailPixels : options.detail;
  if (!std::isfinite(detail) || detail < 0)
    fail(Status::argument, "detail is {}, but must be 0 or more pixels", detail);
  check_range(options.streaming, 0, 1, "streaming");
  return {detail, options.max_splats != 0 ? options.max_splats : UINT64_MAX,
          options.max_bytes != 0 ? std::optional(options.max_bytes) : std::nullopt, options.streaming == 0};
}

Workspace workspace_of(const Device& device) {
  return {device.budgets.host_bytes, device.budgets.spill_folder};
}

OpenOptions read_open_options(const msp_open_options* given, const Device& device) {
  return {workspace_of(device),
          read_spz_axes(read_options<msp_open_options>(given, MSP_OPEN_OPTIONS_INIT).spz_axes)};
}

SaveOptions read_save_options(const msp_save_options* given, const Device& device) {
  const auto options = read_options<msp_save_options>(given, MSP_SAVE_OPTIONS_INIT);
  check_range(options.checkpoint, 0, 1, "checkpoint");
  check_range(options.encoding, MSP_ENCODING_EXACT, MSP_ENCODING_COMPACT, "encoding");
  SaveOptions result{.spz_axes = read_spz_axes(options.spz_axes), .workspace = workspace_of(device)};
  if (options.spz_version != 0) {
    check_range(options.spz_version, 2, 4, "spz_version");
    result.spz_version = int(options.spz_version);
  }
  if (options.encoding == MSP_ENCODING_COMPACT) result.keeping = Keeping::compact;
  if (options.checkpoint == 1) {
    if (result.keeping != Keeping::exact) fail(Status::argument, "a checkpoint cannot be compact");
    result.keeping = Keeping::checkpoint;
  }
  return result;
}

}  // namespace msp::api

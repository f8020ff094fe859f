#include "scene/mscene/training.h"

#include <algorithm>
#include <bit>

#include "core/image.h"
#include "core/text.h"
#include "format/training_generated.h"
#include "scene/mscene/geometry.h"
#include "scene/validity.h"

namespace msp::mscene {
namespace {

std::vector<double> parameters_of(const Lens& lens) {
  std::vector<double> parameters{lens.fx, lens.fy, lens.cx, lens.cy};
  const auto last = std::find_if(lens.k.rbegin(), lens.k.rend(), [](double value) { return value != 0; });
  parameters.insert(parameters.end(), lens.k.begin(), last.base());
  return parameters;
}

Lens load_lens(const fb::View& view) {
  if (view.lens() >= kLensModels) fail(Status::version, "lens model {} needs a later release", view.lens());
  const flatbuffers::Vector<double>& given = *view.parameters();
  if (given.size() < 4 || given.size() > 4 + Lens().k.size()) {
    fail(Status::corrupt, "its lens has {} parameters", given.size());
  }
  Lens lens{given[0], given[1], given[2], given[3], LensModel(view.lens())};
  std::copy(given.begin() + 4, given.end(), lens.k.begin());
  if (const std::string fault = lens.fault(); !fault.empty()) fail(Status::corrupt, "{}", fault);
  return lens;
}

bool are_finite(const flatbuffers::Vector<float>& numbers) {
  return std::all_of(numbers.begin(), numbers.end(), [](float x) { return std::isfinite(x); });
}

using AdjustmentNumbers = std::array<float, sizeof(Adjustment) / sizeof(float)>;

Adjustment load_adjustment(const fb::View& view) {
  const flatbuffers::Vector<float>* given = view.adjustment();
  if (given == nullptr) return {};
  AdjustmentNumbers numbers;
  if (given->size() != numbers.size() || !are_finite(*given)) {
    fail(Status::corrupt, "its adjustment is not {} finite numbers", numbers.size());
  }
  std::copy(given->begin(), given->end(), numbers.begin());
  return std::bit_cast<Adjustment>(numbers);
}

using TrackNumbers = std::array<float, sizeof(TrackState) / sizeof(float)>;

std::vector<float> numbers_of(std::span<const TrackState> tracks) {
  std::vector<float> numbers;
  for (const TrackState& key : tracks)
    std::ranges::copy(std::bit_cast<TrackNumbers>(key), std::back_inserter(numbers));
  return numbers;
}

std::vector<TrackState> load_tracks(const flatbuffers::Vector<float>* given) {
  if (given == nullptr) return {};
  TrackNumbers numbers;
  if (given->size() % numbers.size() != 0 || !are_finite(*given))
    fail(Status::corrupt, "the state of its tracks is not {} finite numbers for each key", numbers.size());
  std::vector<TrackState> tracks(given->size() / numbers.size());
  for (std::size_t key = 0; key < tracks.size(); ++key) {
    std::copy_n(given->data() + key * numbers.size(), numbers.size(), numbers.begin());
    tracks[key] = std::bit_cast<TrackState>(numbers);
  }
  return tracks;
}

}  // namespace

Camera load_camera(const fb::View& view) {
  if (std::min(view.width(), view.height()) < 1 || std::max(view.width(), view.height()) > kMaxImageSide) {
    fail(Status::corrupt, "the size is {}x{}", view.width(), view.height());
  }
  const fb::Pose& pose = *view.pose();
  const Mat3d axes{loaded(pose.right()), loaded(pose.down()), loaded(pose.forward())};
  const Vec3d position = loaded(pose.position());
  if (!is_finite(axes.x) || !is_finite(axes.y) || !is_finite(axes.z) || !is_in_range(position)) {
    fail(Status::corrupt, "the pose is not finite, or out of range");
  }
  return {{view.width(), view.height()}, load_lens(view), {axes, position}};
}

flatbuffers::Offset<fb::View> store_view(flatbuffers::FlatBufferBuilder& builder, const TrainedView& view) {
  const auto& [name, camera, adjustment] = view;
  const Mat3d& axes = camera.pose.rotation;
  const fb::Pose pose(stored(axes.x), stored(axes.y), stored(axes.z), stored(camera.pose.position));
  const std::vector<double> parameters = parameters_of(camera.lens);
  const auto numbers = std::bit_cast<AdjustmentNumbers>(adjustment);
  const std::vector<float> listed(numbers.begin(), numbers.end());
  return fb::CreateViewDirect(builder, name.c_str(), camera.size.width, camera.size.height, &pose,
                              std::uint8_t(camera.lens.model), &parameters,
                              numbers == AdjustmentNumbers{} ? nullptr : &listed);
}

Bytes encode_training(const TrainingRecord& record) {
  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<fb::View>> views;
  views.reserve(record.views.size());
  for (const TrainedView& view : record.views) views.push_back(store_view(builder, view));
  const std::vector<float> tracks = numbers_of(record.tracks);
  const MaintenanceRound& round = record.round;
  const Remedies& remedies = record.remedies;
  return finish_payload(
      builder, fb::CreateTrainingDirect(
                   builder, record.step, record.steps, record.max_splats, record.seed, record.holdout,
                   record.downscale, &views, record.refining, record.ssim_share, record.view_window,
                   round.step, round.first_page_id, round.split_tension, round.prunes_hidden,
                   remedies.exposure, remedies.poses, remedies.robust, remedies.sky, record.ignores_lidar,
                   record.ignores_actors, record.ignores_shutter, tracks.empty() ? nullptr : &tracks));
}

TrainingRecord decode_training(const Bytes& payload) {
  const auto& table = verified<fb::Training>(payload);
  if (table.downscale() < 1) fail(Status::corrupt, "the downscale is 0");
  if (!(table.ssim_share() >= 0 && table.ssim_share() <= 1 && table.round_split_tension() >= 0)) {
    fail(Status::corrupt, "the share of SSIM or the tension to split at is out of range");
  }
  TrainingRecord record{
      .step = table.step(),
      .steps = table.steps(),
      .max_splats = table.max_splats(),
      .seed = table.seed(),
      .holdout = table.holdout(),
      .downscale = table.downscale(),
      .refining = table.refining(),
      .ssim_share = table.ssim_share(),
      .view_window = table.view_window(),
      .round = {table.round_step(), table.round_first_page_id(), table.round_split_tension(),
                table.round_prunes_hidden()},
      .remedies = {table.fits_exposure(), table.refines_poses(), table.robust(), table.sky()},
      .ignores_lidar = table.ignores_lidar(),
      .ignores_actors = table.ignores_actors(),
      .ignores_shutter = table.ignores_shutter(),
      .tracks = load_tracks(table.tracks())};
  std::uint64_t name_bytes = 0;
  for (const fb::View* view : *table.views()) {
    // Views can share one string, so the names could add up to far more than the payload.
    name_bytes += view->name()->size();
    if (name_bytes > kMaxPayloadBytes) fail(Status::corrupt, "the names of its views are too long");
    std::string name = view->name()->str();
    with_context("view " + printable(name),
                 [&] { record.views.push_back({name, load_camera(*view), load_adjustment(*view)}); });
  }
  return record;
}

}  // namespace msp::mscene

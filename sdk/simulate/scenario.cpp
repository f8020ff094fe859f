#include "simulate/scenario.h"

#include "core/error.h"
#include "core/file.h"
#include "render/detail_tree.h"
#include "simulate/edits.h"
#include "simulate/moves.h"

namespace msp::simulate {
namespace {

constexpr std::uint64_t kMostBytes = std::uint64_t{16} << 20;
// Every reader of JSON holds whole numbers below this exactly.
constexpr std::uint64_t kSeeds = std::uint64_t{1} << 53;
constexpr double kMostVariants = 10000, kMostFrames = 1e6;

void check_size(std::uint64_t bytes, const std::string& name) {
  if (bytes > kMostBytes)
    fail(Status::unsupported, "{}: it has {} bytes, and the limit for a scenario is 16 MiB", name, bytes);
}

// The first has the scenario's own, so that a resolved scenario repeats its variant.
std::uint64_t seed_of_variant(std::uint64_t seed, std::uint64_t variant) {
  return (seed + variant * 0x9E3779B97F4A7C15U) % kSeeds;
}

std::vector<double> read_frames(const Field& time, const std::vector<double>& recorded) {
  // For a time that was meant to be that of a frame.
  constexpr double kSlack = 1e-6, kUsualRate = 10;
  time.with_keys({"start", "end", "rate"});
  const double first = recorded.front(), last = recorded.back();
  const double start = time["start"].number(kSeconds, first), end = time["end"].number(kSeconds, last);
  if (end < start) time.refuse(fmt::format("it ends at {:g} s, before it starts at {:g} s", end, start));
  std::vector<double> frames;
  if (!time["rate"] && start >= first && end <= last) {
    std::ranges::copy_if(recorded, std::back_inserter(frames),
                         [&](double frame) { return frame >= start - kSlack && frame <= end + kSlack; });
    if (!frames.empty()) return frames;
  }
  const double rate = time["rate"].number(
      {0.001, 1000}, recorded.size() > 1 ? double(recorded.size() - 1) / (last - first) : kUsualRate);
  const double count = std::floor((end - start + kSlack) * rate) + 1;
  if (count > kMostFrames)
    time.refuse(fmt::format("it makes {} frames, and the limit is {}", count, kMostFrames));
  frames.resize(std::size_t(count));
  for (std::size_t frame = 0; frame < frames.size(); ++frame) frames[frame] = start + double(frame) / rate;
  return frames;
}

Outputs read_outputs(const Field& field) {
  constexpr std::array<std::string_view, 2> kFormats{"png", "jpeg"};
  field.with_keys({"images", "depth", "masks", "sweeps", "format"});
  return {field["images"].flag(true), field["depth"].flag(true), field["masks"].flag(true),
          field["sweeps"].flag(true), field["format"] && field["format"].word(kFormats) == 1};
}

Plan read_plan(const Field& root, const Drive& recorded, const std::filesystem::path& folder) {
  Plan plan{.drive = recorded,
            .weather = read_weather(root["weather"]),
            .light = read_sun(root["sun"]),
            .outputs = read_outputs(root["outputs"]),
            .detail_pixels = root["detail"].number({0, 100}, kDefaultDetailPixels)};
  for (std::uint32_t body = 1; body <= recorded.actors.size(); ++body) plan.roles.push_back({body});
  plan.drive.frames = read_frames(root["time"], recorded.frames);
  plan.drive.ego = moved(root["ego"].with_keys({"path", "ego_time", "shift", "turn", "offsets"}),
                         recorded.ego, recorded.ego);
  edit_cameras(root["cameras"], recorded, plan);
  edit_lidars(root["lidars"], recorded, plan);
  edit_actors(root["actors"], recorded, plan);
  add_obstacles(root["obstacles"], recorded, folder, plan);
  return plan;
}

std::uint64_t read_fixed(const Field& field, Limits limits, std::uint64_t otherwise) {
  if (field["between"] || field["one_of"]) field.refuse("it cannot vary");
  return field.whole(limits, otherwise);
}

}  // namespace

void blaming(const std::string& place, const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.status() == Status::cancelled) throw;
    fail(error.status(), "{}: {}", place, error.what());
  }
}

Scenario Scenario::open(const std::filesystem::path& file) {
  const std::shared_ptr<const ByteSource> source = open_file(file);
  check_size(source->size(), file.string());
  const std::vector<std::byte> bytes = source->read(0, source->size());
  return {{reinterpret_cast<const char*>(bytes.data()), bytes.size()}, file.string(), file.parent_path()};
}

Scenario::Scenario(std::string text, std::string name, std::filesystem::path folder)
    : text_(std::move(text)), name_(std::move(name)), folder_(std::move(folder)) {
  check_size(text_.size(), name_);
  blaming(name_, [&] {
    const Document document(text_);
    const Field root = document.root(0);
    root.with_keys({"$schema", "description", "seed", "variants", "time", "ego", "cameras", "lidars",
                    "actors", "obstacles", "weather", "sun", "outputs", "detail"});
    seed_ = read_fixed(root["seed"], {0, double(kSeeds - 1)}, 0);
    variants_ = read_fixed(root["variants"], {1, kMostVariants}, 1);
  });
}

Plan Scenario::plan(const Drive& recorded, std::uint64_t variant) const {
  Plan plan;
  blaming(variants_ > 1 ? fmt::format("{}, variant {}", name_, variant) : name_, [&] {
    const std::uint64_t seed = seed_of_variant(seed_, variant);
    const Document document(text_);
    const Field root = document.root(seed);
    for (const Field& remark : {root["$schema"], root["description"]}) {
      if (remark) remark.text();
    }
    plan = read_plan(root, recorded, folder_);
    plan.seed = seed;
    plan.resolved = document.resolved(seed);
  });
  return plan;
}

}  // namespace msp::simulate

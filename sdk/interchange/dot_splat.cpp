#include "interchange/dot_splat.h"

#include <cfloat>
#include <cstring>

#include "core/error.h"
#include "interchange/intake.h"
#include "interchange/outlet.h"
#include "interchange/values.h"
#include "scene/in_order.h"

namespace msp {
namespace {

struct Record {
  std::array<float, 3> position, sigma;
  std::array<std::uint8_t, 3> colour;
  std::uint8_t opacity;
  std::array<std::uint8_t, 4> rotation;  // w x y z
};
static_assert(sizeof(Record) == 32);

Splat decode(const Record& record) {
  // The format's first writer truncates 128 q + 128, so a byte stands for the middle of its step.
  const auto part = [&](int index) { return float(signed_value(record.rotation[index], 255)); };
  Splat splat{.opacity = logit_of(record.opacity / 255.0), .rotation = {part(0), part(1), part(2), part(3)}};
  for (int axis = 0; axis < 3; ++axis) {
    splat.position[axis] = record.position[axis];
    splat.log_scale[axis] = log_scale_of(record.sigma[axis]);
    splat.sh[0][axis] = base_coefficient(record.colour[axis] / 255.0);
  }
  return splat;
}

Record encode(const Splat& splat) {
  Record record{.opacity = std::uint8_t(nearest_code(255 * opacity_of(splat.opacity), 255))};
  for (int axis = 0; axis < 3; ++axis) {
    record.position[axis] = float(splat.position[axis]);
    record.sigma[axis] = std::min(std::exp(splat.log_scale[axis]), FLT_MAX);
    record.colour[axis] = std::uint8_t(nearest_code(255 * base_colour(splat.sh[0][axis]), 255));
  }
  std::ranges::transform(unit_quaternion(splat.rotation), record.rotation.begin(),
                         [](double part) { return std::uint8_t(signed_code(part, 255)); });
  return record;
}

}  // namespace

std::shared_ptr<const SceneSource> read_dot_splat(const Input& input, const OpenOptions& options,
                                                  const Monitor& monitor) {
  const ByteSource& source = *input.bytes;
  if (source.size() % sizeof(Record) != 0) {
    fail(Status::corrupt, "truncated, or not a .splat file: its {} bytes are not a multiple of {}",
         source.size(), sizeof(Record));
  }
  const std::uint64_t count = source.size() / sizeof(Record);
  if (count == 0) monitor.warn(source.name() + ": the file is empty");
  if (count > 0 && std::memcmp(source.read(0, 10).data(), "ply\nformat", 10) == 0)
    fail(Status::corrupt, "it is a PLY file; end its name in .ply");
  Intake intake(source.name(), count, 0, options.workspace, monitor);
  intake.read(count, [&](std::uint64_t first, std::span<Splat> splats) {
    const std::vector<std::byte> bytes = source.read(first * sizeof(Record), splats.size() * sizeof(Record));
    for (std::size_t i = 0; i < splats.size(); ++i) {
      Record record{};
      std::memcpy(&record, &bytes[i * sizeof record], sizeof record);
      splats[i] = decode(record);
    }
  });
  return std::move(intake).finish({.bytes_read = source.size()});
}

void write_dot_splat(const SceneSource& scene, const std::filesystem::path& path, const SaveOptions&,
                     const Monitor& monitor) {
  struct Block {
    std::vector<Record> records;
    Rounding rounding;
  };
  OutputFile file(path);
  const std::string name = file.name();
  check_export(scene.summary(), {.sh_degree = 0}, name, monitor);
  Rounding rounding;
  process_in_order(
      scene.summary().tiles, "saving", monitor,
      [&](std::uint64_t tile) {
        Block block;
        for (const Splat& splat : checked_splats(scene, tile, name)) {
          const auto [x, y, z] = block.records.emplace_back(encode(splat)).position;
          block.rounding.add(splat.position, {x, y, z}, splat.log_scale);
        }
        return block;
      },
      [&](const Block& block) {
        file.write(std::as_bytes(std::span(block.records)));
        rounding.add(block.rounding);
      });
  rounding.warn(name, kTooFarForFloats, monitor);
  file.commit();
}

}  // namespace msp

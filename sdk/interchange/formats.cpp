#include "interchange/formats.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/file.h"
#include "interchange/ply.h"
#include "scene/mscene/reader.h"
#include "scene/mscene/writer.h"

namespace msp {
namespace {

using Source = std::shared_ptr<const ByteSource>;

struct Format {
  std::string_view extension;
  bool holds_optimiser;
  std::shared_ptr<const SceneSource> (*open)(const Source&, const Monitor&);
  VerifyReport (*verify)(const Source&, const Monitor&);
  void (*write)(const SceneSource&, OutputFile&, WithOptimiser, const Monitor&);
};

constexpr std::array kFormats{
    Format{
        .extension = ".mscene",
        .holds_optimiser = true,
        .open = [](const Source& source, const Monitor&) { return open_mscene(source); },
        .verify = [](const Source& source, const Monitor& monitor) { return verify_mscene(source, monitor); },
        .write =
            [](const SceneSource& scene, OutputFile& file, WithOptimiser with_optimiser,
               const Monitor& monitor) {
              write_mscene(scene, file,
                           with_optimiser == WithOptimiser::yes ? Keeping::checkpoint : Keeping::exact,
                           monitor);
            }},
    Format{.extension = ".ply",
           .holds_optimiser = false,
           .open = [](const Source& source, const Monitor& monitor) { return read_ply(*source, monitor); },
           .verify = [](const Source& source,
                        const Monitor& monitor) { return verify(*read_ply(*source, monitor), monitor); },
           .write = [](const SceneSource& scene, OutputFile& file, WithOptimiser,
                       const Monitor& monitor) { write_ply(scene, file, monitor); }},
};

const Format* find_format(const std::filesystem::path& path) {
  const auto* found = std::ranges::find(kFormats, lower_case_extension(path), &Format::extension);
  return found != kFormats.end() ? found : nullptr;
}

const Format& format_of(const std::filesystem::path& path) {
  if (const Format* format = find_format(path)) return *format;
  std::string known;
  for (const Format& format : kFormats)
    known += fmt::format("{}{}", known.empty() ? "" : " or ", format.extension);
  fail(Status::unsupported, "{}: not a supported kind of splat file: the name must end in {}", path.string(),
       known);
}

const Format& format_to_save(const std::filesystem::path& path, WithOptimiser with_optimiser) {
  const Format& format = format_of(path);
  if (lower_case_extension(path.stem()) == ".compressed" && format.extension == ".ply") {
    fail(Status::unsupported, "{}: compressed PLY cannot be written; end the name in plain .ply",
         path.string());
  }
  if (with_optimiser == WithOptimiser::yes && !format.holds_optimiser) {
    fail(Status::argument, "{}: a checkpoint must be a .mscene file", path.string());
  }
  return format;
}

}  // namespace

bool is_scene_path(const std::filesystem::path& path) { return find_format(path) != nullptr; }

std::shared_ptr<const SceneSource> open_scene(const std::filesystem::path& path, const Monitor& monitor) {
  const Source source = open_file(path);
  return format_of(path).open(source, monitor);
}

void save_scene(const SceneSource& scene, const std::filesystem::path& path, WithOptimiser with_optimiser,
                const Monitor& monitor) {
  const Format& format = format_to_save(path, with_optimiser);
  if (with_optimiser == WithOptimiser::yes && !scene.summary().has_optimiser && scene.summary().splats > 0) {
    fail(Status::argument, "{}: cannot save a checkpoint: the scene has no optimiser state", path.string());
  }
  OutputFile file(path);
  format.write(scene, file, with_optimiser, monitor);
  file.commit();
}

void check_can_save(const std::filesystem::path& path, WithOptimiser with_optimiser) {
  format_to_save(path, with_optimiser);
  const OutputFile trial(path);
}

VerifyReport verify_scene(const std::filesystem::path& path, const Monitor& monitor) {
  const Source source = open_file(path);
  VerifyReport report;
  report.attempt([&] { report = format_of(path).verify(source, monitor); });
  return report;
}

}  // namespace msp

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "first_view.h"
#include "frozen.h"
#include "inputs.h"
#include "interrupt.h"
#include "page_files.h"
#include "scratch_folder.h"
#include "view_server.h"

namespace scenetool {
namespace {

namespace fs = std::filesystem;
using metrosplat::Context;
using metrosplat::Error;
using metrosplat::Scene;

constexpr const char* kSceneName = "scene.mscene";

// `saved` is what the page reads of `scene`, which lacks the path of a drive.
std::string view_text(const Scene& scene, const Scene& saved, const ViewCommand& command) {
  // An address may end in a query that holds a key, which must not reach an exported site.
  const bool remote = command.scene.find("://") != std::string::npos;
  const fs::path name = remote ? command.scene.substr(0, command.scene.find_first_of("?#")) : command.scene;
  return to_view_text(describe_view(is_drive(scene) ? scene : saved, kSceneName, name.stem()));
}

void save(const Scene& scene, const fs::path& file, msp_encoding encoding) {
  msp_save_options options = MSP_SAVE_OPTIONS_INIT;
  options.encoding = encoding;
  at_first_frame(scene).save(file, options);
}

// Whether the page can stream the scene's own file.
bool is_ready(const Scene& scene, const ViewCommand& command) {
  const bool local = fs::is_regular_file(command.scene);
  return !command.encoding && local && is_mscene(command.scene) && scene.info().checkpoint == 0 &&
         !is_drive(scene);
}

Result serve(const ViewCommand& command, const Context& context, Console& console) {
  std::optional<ScratchFolder> scratch;
  ViewServer server(command.serving);
  {
    const Scene scene(context, command.scene);
    fs::path file = command.scene;
    if (!is_ready(scene, command)) {
      file = scratch.emplace() / kSceneName;
      save(scene, file, command.encoding.value_or(MSP_ENCODING_EXACT));
    }
    server.publish(view_text(scene, Scene(context, file), command), kSceneName, file);
  }
  server.start(console);
  console.info("Ctrl-C stops the server");
  wait_for_interrupt([] { return true; });
  return ViewResult{.address = server.address(), .bytes = server.scene_bytes_served()};
}

void write_file(const fs::path& file, std::string_view bytes) {
  std::ofstream stream(file, std::ios::binary);
  stream << bytes;
  stream.close();
  if (!stream) {
    const std::string cause = std::generic_category().message(errno);
    throw Error(MSP_ERROR_IO, fmt::format("{}: cannot write it: {}", file.string(), cause));
  }
}

// Nothing of an earlier site is replaced until all of the new one is written.
Result export_site(const ViewCommand& command, const Context& context) {
  std::vector<PageFile> files = page_files();
  const Scene scene(context, command.scene);
  const fs::path site = *command.site;
  check_not_replaced(command.scene, site / kSceneName, "--export");
  std::error_code error;
  fs::create_directories(site, error);
  if (error)
    throw Error(MSP_ERROR_IO, fmt::format("{}: cannot make the folder: {}", site.string(), error.message()));

  const ScratchFolder draft(site);
  save(scene, draft / kSceneName, command.encoding.value_or(MSP_ENCODING_COMPACT));
  const std::string view = view_text(scene, Scene(context, draft / kSceneName), command);
  files.push_back({.name = "view.json", .bytes = view});
  for (const PageFile& file : files) write_file(draft / file.name, file.bytes);
  fs::rename(draft / kSceneName, site / kSceneName);
  for (const PageFile& file : files) fs::rename(draft / file.name, site / file.name);
  return ViewResult{.site = site, .bytes = fs::file_size(site / kSceneName)};
}

}  // namespace

Result run(const ViewCommand& command, const Context& context, Console& console) {
  return command.site ? export_site(command, context) : serve(command, context, console);
}

}  // namespace scenetool

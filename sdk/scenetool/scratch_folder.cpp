#include "scratch_folder.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

namespace scenetool {
namespace {

std::filesystem::path default_parent() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/var/tmp";
}

}  // namespace

ScratchFolder::ScratchFolder() : ScratchFolder(default_parent()) {}

ScratchFolder::ScratchFolder(const std::filesystem::path& parent) {
  std::string name = parent / ".scenetool-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(), parent.string() + ": cannot write there");
  }
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace scenetool

#include "interchange/input.h"

#include <algorithm>

#include "core/error.h"
#include "core/file.h"
#include "core/text.h"

namespace msp {

std::shared_ptr<const ByteSource> Input::open_beside(const std::string& name) const {
  if (!folder) {
    fail(Status::unsupported, "it needs the file \"{}\" beside it, so it must be opened by its path",
         printable(name));
  }
  const std::filesystem::path relative(name);
  if (name.empty() || name.find('\0') != std::string::npos || relative.is_absolute() ||
      std::ranges::find(relative, "..") != relative.end()) {
    fail(Status::corrupt, "it names \"{}\", which is not a file in its folder", printable(name));
  }
  return open_file(*folder / relative);
}

}  // namespace msp

// The viewer's page, as the build bundled it from viewer/.
#pragma once

#include <string_view>
#include <vector>

namespace scenetool {

struct PageFile {
  const char* name;
  const char* media_type;
  std::string_view bytes;
};

// Throws if the build left the viewer out.
std::vector<PageFile> page_files();

}  // namespace scenetool

#pragma once

#include <string>

namespace scenetool {

// Asks the desktop to open an address, and does not wait for it. False if there is no xdg-open to ask.
bool open_browser(std::string address);

}  // namespace scenetool

#pragma once

#include <memory>
#include <string>

#include "interchange/input.h"

namespace msp::gltf {

// The URI that names a file beside the one that holds it.
std::string uri_of(std::string_view file_name);

// Data in base 64, or a file in the input's folder. Nothing is fetched from elsewhere.
std::shared_ptr<const ByteSource> open_uri(std::string_view uri, const Input& input);

}  // namespace msp::gltf

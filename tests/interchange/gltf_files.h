// Takes GLB files apart, and has Khronos's validator check them.
#pragma once

#include <cstring>
#include <nlohmann/json.hpp>

#include "support/checkers.h"
#include "support/files.h"

namespace msp::test {

using Json = nlohmann::json;

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

struct Glb {
  Json json;
  std::string buffer;

  static Glb parse(const std::string& bytes) {
    std::uint32_t length = 0;
    std::memcpy(&length, &bytes.at(12), sizeof length);
    return {Json::parse(bytes.substr(20, length)), bytes.substr(28 + length)};
  }

  std::string bytes() const {
    std::string text = json.dump();
    text.resize((text.size() + 3) / 4 * 4, ' ');
    const auto word = [](std::size_t value) { return bytes_of<std::uint32_t>({std::uint32_t(value)}); };
    return "glTF" + word(2) + word(28 + text.size() + buffer.size()) + word(text.size()) + "JSON" + text +
           word(buffer.size()) + std::string("BIN\0", 4) + buffer;
  }
};

inline testing::AssertionResult is_valid_gltf(std::vector<std::string> files) {
  files.insert(files.begin(), checkers("validate_gltf.js"));
  return run_node(files);
}

}  // namespace msp::test

// Reads fields of a pose file in JSON. What is missing or of the wrong kind fails as Status::corrupt, by
// name.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "math/vector.h"

namespace msp::json {

using Value = nlohmann::json;

Value read_file(const std::filesystem::path& file);

// Null if it is absent or null, or if `object` is no object.
const Value* find(const Value& object, const char* key);
const Value& field(const Value& object, const char* key, Value::value_t type);
inline const std::string& text(const Value& object, const char* key) {
  return field(object, key, Value::value_t::string).get_ref<const std::string&>();
}

std::optional<double> optional_number(const Value& object, const char* key);
double number(const Value& object, const char* key);
// `name` is for messages.
std::vector<double> numbers(const Value& array, const char* name);
Vec3d vector(const Value& object, const char* key);

}  // namespace msp::json

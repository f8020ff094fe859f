// Reads fields of a file in JSON. What is missing or of the wrong kind fails as Status::corrupt, by name.
#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>

#include "math/vector.h"

namespace msp::json {

using Value = nlohmann::json;

Value parse(std::span<const std::byte> bytes);

// Null if it is absent or null, or if `object` is no object.
const Value* find(const Value& object, const char* key);
const Value& field(const Value& object, const char* key, Value::value_t type);
inline const std::string& text(const Value& object, const char* key) {
  return field(object, key, Value::value_t::string).get_ref<const std::string&>();
}

std::optional<double> optional_number(const Value& object, const char* key);
double number(const Value& object, const char* key);
// A whole number that is not negative.
std::uint64_t as_count(double value, const char* name);
inline std::uint64_t count(const Value& object, const char* key) {
  return as_count(number(object, key), key);
}
// `name` is for messages.
std::vector<double> numbers(const Value& array, const char* name);
Vec3d vector(const Value& object, const char* key);

}  // namespace msp::json

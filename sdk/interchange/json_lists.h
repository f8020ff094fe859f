// Reads lists in JSON, and fails as json_fields.h does.
#pragma once

#include <functional>
#include <vector>

#include "interchange/json_fields.h"

namespace msp::json {

std::vector<std::string> texts(const Value& object, const char* key);

// Of a file that is one array of objects, which are in memory one at a time.
void for_each_row(std::span<const std::byte> bytes, const std::function<void(const Value&)>& visit);

}  // namespace msp::json

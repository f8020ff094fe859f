// The header of any PLY file, whatever it holds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "interchange/ply/cursor.h"

namespace msp::ply {

enum class Encoding : std::uint8_t { ascii, little_endian, big_endian };
enum class Type : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

std::size_t size_of(Type type);

// Names are in lower case.
struct Property {
  std::string name;
  Type type = Type::f32;
  std::optional<Type> length_type;  // Set for a list.
};

struct Element {
  std::string name;
  std::uint64_t count = 0;
  std::vector<Property> properties;

  // The index of the property of this name that is not a list.
  std::optional<std::size_t> find(std::string_view property) const;
};

struct Header {
  Encoding encoding = Encoding::ascii;
  std::vector<std::string> comments;  // With one space between words.
  std::vector<Element> elements;
};

// Leaves the cursor at the first byte of data.
Header read_header(Cursor& cursor);

}  // namespace msp::ply

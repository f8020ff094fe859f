#include "interchange/ply/table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/error.h"
#include "core/text.h"
#include "scene/in_order.h"

namespace msp::ply {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t kBlockRows = 16384;
constexpr const char* kStage = "reading splats";

template <class T>
double load(const void* from, bool big_endian) {
  std::array<std::byte, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), from, sizeof(T));
  if (big_endian) std::ranges::reverse(bytes);
  return double(std::bit_cast<T>(bytes));
}

double load(const void* from, Type type, bool big_endian) {
  switch (type) {
    case Type::i8:
      return load<std::int8_t>(from, big_endian);
    case Type::u8:
      return load<std::uint8_t>(from, big_endian);
    case Type::i16:
      return load<std::int16_t>(from, big_endian);
    case Type::u16:
      return load<std::uint16_t>(from, big_endian);
    case Type::i32:
      return load<std::int32_t>(from, big_endian);
    case Type::u32:
      return load<std::uint32_t>(from, big_endian);
    case Type::i64:
      return load<std::int64_t>(from, big_endian);
    case Type::u64:
      return load<std::uint64_t>(from, big_endian);
    case Type::f32:
      return load<float>(from, big_endian);
    case Type::f64:
      break;
  }
  return load<double>(from, big_endian);
}

template <class T>
T number_in_line(std::string_view word, const Cursor& cursor) {
  if (const std::optional<T> number = parse_number<T>(word)) return *number;
  fail(Status::corrupt, "line {}: \"{}\" is not a valid number", cursor.line_number(), printable(word));
}

template <class T>
void store(T value, std::byte* to) {
  std::memcpy(to, &value, sizeof value);
}

bool has_lists(const Element& element) {
  return std::ranges::any_of(element.properties, [](const Property& p) { return p.length_type.has_value(); });
}

// Refuses a count that the rest of the file cannot hold. Returns the least size of a row.
std::uint64_t check_count(const Cursor& cursor, const Element& element, Encoding encoding) {
  std::uint64_t least = 0;
  for (const Property& property : element.properties) {
    least += encoding == Encoding::ascii ? 1 : size_of(property.length_type.value_or(property.type));
  }
  if (least > 0 && element.count > cursor.remaining() / least) {
    fail(Status::corrupt, "truncated: its header lists {} rows of {}, but only {} bytes are left",
         element.count, printable(element.name), cursor.remaining());
  }
  return least;
}

const std::vector<std::string_view>& next_row(Cursor& cursor, const Element& element) {
  const auto& words = cursor.next_words();
  if (words.empty()) {
    fail(Status::corrupt, "truncated: it ends before the last row of {}", printable(element.name));
  }
  return words;
}

void skip_binary_property(Cursor& cursor, const Property& property, bool big_endian) {
  double length = 1;
  if (property.length_type) {
    length = load(cursor.take(size_of(*property.length_type)).data(), *property.length_type, big_endian);
    if (std::isnan(length) || length < 0 || length > 0x1p53)
      fail(Status::corrupt, "a list has length {}", length);
  }
  cursor.skip(std::uint64_t(length) * size_of(property.type));
}

void skip_element(Cursor& cursor, const Element& element, Encoding encoding) {
  const std::uint64_t row_bytes = check_count(cursor, element, encoding);
  if (row_bytes == 0) return;
  if (encoding == Encoding::ascii) {
    for (std::uint64_t row = 0; row < element.count; ++row) next_row(cursor, element);
  } else if (has_lists(element)) {
    for (std::uint64_t row = 0; row < element.count; ++row) {
      for (const Property& property : element.properties) {
        skip_binary_property(cursor, property, encoding == Encoding::big_endian);
      }
    }
  } else {
    cursor.skip(element.count * row_bytes);
  }
}

}  // namespace

void skip_to(Cursor& cursor, const Header& header, const Element& element) {
  for (const Element* before = header.elements.data(); before != &element; ++before) {
    skip_element(cursor, *before, header.encoding);
  }
  check_count(cursor, element, header.encoding);
}

Table::Table(Cursor& cursor, const Header& header, const Element& element, const Monitor& monitor)
    : big_endian_(header.encoding == Encoding::big_endian) {
  skip_to(cursor, header, element);
  const bool text = header.encoding == Encoding::ascii;
  for (const Property& property : element.properties) {
    columns_.push_back({row_bytes_, text && property.type != Type::f32 ? Type::f64 : property.type});
    if (!property.length_type) row_bytes_ += size_of(columns_.back().type);
  }
  if (!text && !has_lists(element)) {
    read_plain_rows(cursor, element.count, monitor);
    return;
  }
  for (std::uint64_t first = 0; first < element.count; first += kBlockRows) {
    const std::uint64_t rows = std::min(kBlockRows, element.count - first);
    std::byte* block = blocks_.emplace_back(rows * row_bytes_).data();
    for (std::uint64_t row = 0; row < rows; ++row) {
      text ? parse_text_row(cursor, element, block + row * row_bytes_)
           : copy_binary_row(cursor, element, block + row * row_bytes_);
    }
    monitor.progress(kStage, first + rows, element.count);
  }
}

double Table::value(std::uint64_t row, std::size_t property) const {
  const Column& column = columns_[property];
  return load(&blocks_[row / kBlockRows][row % kBlockRows * row_bytes_ + column.offset], column.type,
              big_endian_);
}

void Table::read_plain_rows(Cursor& cursor, std::uint64_t rows, const Monitor& monitor) {
  process_in_order((rows + kBlockRows - 1) / kBlockRows, kStage, monitor,
                   [&](std::uint64_t block) {
                     const std::uint64_t first = block * kBlockRows;
                     return cursor.source().read(cursor.offset() + first * row_bytes_,
                                                 std::min(kBlockRows, rows - first) * row_bytes_);
                   },
                   [&](std::vector<std::byte> block) { blocks_.push_back(std::move(block)); });
  cursor.skip(rows * row_bytes_);
}

void Table::parse_text_row(Cursor& cursor, const Element& element, std::byte* row) const {
  const auto& words = next_row(cursor, element);
  std::size_t property = 0, used = 0;
  for (; property < columns_.size() && used < words.size(); ++property) {
    const std::string_view word = words[used++];
    const Column& column = columns_[property];
    if (element.properties[property].length_type) {
      used += std::min<std::uint64_t>(number_in_line<std::uint64_t>(word, cursor), words.size());
    } else if (column.type == Type::f32) {
      store(number_in_line<float>(word, cursor), row + column.offset);
    } else {
      store(number_in_line<double>(word, cursor), row + column.offset);
    }
  }
  if (property < columns_.size() || used != words.size()) {
    fail(Status::corrupt, "line {} has {} values, which does not match the header's {} properties",
         cursor.line_number(), words.size(), columns_.size());
  }
}

void Table::copy_binary_row(Cursor& cursor, const Element& element, std::byte* row) const {
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const Property& property = element.properties[index];
    if (property.length_type) {
      skip_binary_property(cursor, property, big_endian_);
    } else {
      const std::string_view bytes = cursor.take(size_of(property.type));
      std::memcpy(row + columns_[index].offset, bytes.data(), bytes.size());
    }
  }
}

Rows::Rows(Cursor data, const Header& header, const Element& element)
    : cursor_(std::move(data)),
      part_{header.encoding, {}, {element}},
      count_(element.count),
      left_(element.count),
      last_(&element == &header.elements.back()) {
  skip_to(cursor_, header, element);
}

Table Rows::next(std::uint64_t count) {
  part_.elements.front().count = count;
  left_ -= count;
  return {cursor_, part_, part_.elements.front(), {}};
}

void Rows::warn_of_surplus(const Monitor& monitor) {
  if (last_ &&
      (part_.encoding == Encoding::ascii ? !cursor_.next_words().empty() : cursor_.remaining() > 0)) {
    monitor.warn(fmt::format("{}: ignoring data after the {} splats that its header lists",
                             cursor_.source().name(), count_));
  }
}

}  // namespace msp::ply

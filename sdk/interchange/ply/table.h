#pragma once

#include <vector>

#include "core/monitor.h"
#include "interchange/ply/header.h"

namespace msp::ply {

// Skips from the start of the data to `element`, which is one of the header's. Fails if the rest of the file
// cannot hold it.
void skip_to(Cursor& cursor, const Header& header, const Element& element);

// The rows of one element, in memory. Binary rows without lists are kept as the file has them.
class Table {
 public:
  // Skips to `element` likewise, and reads it.
  Table(Cursor& cursor, const Header& header, const Element& element, const Monitor& monitor);

  // `property` is an index from Element::find().
  double value(std::uint64_t row, std::size_t property) const;

 private:
  struct Column {
    std::size_t offset = 0;
    Type type = Type::f32;
  };

  void read_plain_rows(Cursor& cursor, std::uint64_t rows, const Monitor& monitor);
  void parse_text_row(Cursor& cursor, const Element& element, std::byte* row) const;
  void copy_binary_row(Cursor& cursor, const Element& element, std::byte* row) const;

  bool big_endian_;
  std::vector<Column> columns_;
  std::size_t row_bytes_ = 0;
  std::vector<std::vector<std::byte>> blocks_;
};

// Enough to keep many threads at work, and 32 MB of the usual rows.
inline constexpr std::uint64_t kRowsAtOnce = 1 << 17;

// Reads one element a part at a time, with a cursor of its own.
class Rows {
 public:
  // `data` is at the start of the data. Fails if the file cannot hold the element.
  Rows(Cursor data, const Header& header, const Element& element);

  std::uint64_t left() const { return left_; }
  std::uint64_t offset() const { return cursor_.offset(); }
  Table next(std::uint64_t count);
  // Once none are left: if this is the last element, and yet the file goes on.
  void warn_of_surplus(const Monitor& monitor);

 private:
  Cursor cursor_;
  Header part_;
  std::uint64_t count_, left_;
  bool last_;
};

}  // namespace msp::ply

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

}  // namespace msp::ply

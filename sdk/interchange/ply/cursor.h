#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/byte_source.h"

namespace msp::ply {

// Reads a source from its start, as bytes or as lines. What it returns lasts until the next call.
class Cursor {
 public:
  explicit Cursor(const ByteSource& source) : source_(source) {}

  const ByteSource& source() const { return source_; }
  std::uint64_t offset() const { return offset_; }
  std::uint64_t remaining() const { return source_.size() - offset_; }
  // Of the last line that was returned, from 1.
  std::uint64_t line_number() const { return line_number_; }

  // Up to `length` bytes, without moving on.
  std::string_view peek(std::size_t length);
  // These fail if the source ends first.
  std::string_view take(std::size_t length);
  void skip(std::uint64_t length);

  void set_line_end(char line_end) { line_end_ = line_end; }
  // The words of the next line that has any; none at the end of the source.
  const std::vector<std::string_view>& next_words();

 private:
  std::string_view next_line();

  const ByteSource& source_;
  std::uint64_t offset_ = 0, buffer_offset_ = 0, line_number_ = 0;
  std::string buffer_;
  char line_end_ = '\n';
  std::vector<std::string_view> words_;
};

// Nothing unless the whole word is a number. Takes "inf" and "nan". With T float, what is too large or small
// for it becomes infinite or zero.
template <class T>
std::optional<T> parse_number(std::string_view word);

}  // namespace msp::ply

#include "interchange/ply/cursor.h"

#include <algorithm>
#include <charconv>

#include "core/error.h"

namespace msp::ply {
namespace {

constexpr std::size_t kReadBytes = 64 << 10;
constexpr std::size_t kMaxLineBytes = 1 << 20;

bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

void split_words(std::string_view line, std::vector<std::string_view>& words) {
  const char* end = line.data();
  const char* const line_end = line.data() + line.size();
  while (true) {
    const char* start = std::find_if_not(end, line_end, is_space);
    if (start == line_end) return;
    end = std::find_if(start, line_end, is_space);
    words.emplace_back(start, end);
  }
}

}  // namespace

std::string_view Cursor::peek(std::size_t length) {
  length = std::min<std::uint64_t>(length, remaining());
  if (offset_ + length > buffer_offset_ + buffer_.size()) {
    buffer_.erase(0, offset_ - buffer_offset_);
    buffer_offset_ = offset_;
    const auto more =
        source_.read(offset_ + buffer_.size(),
                     std::min<std::uint64_t>(std::max(length, kReadBytes), remaining() - buffer_.size()));
    buffer_.append(reinterpret_cast<const char*>(more.data()), more.size());
  }
  return std::string_view(buffer_).substr(offset_ - buffer_offset_, length);
}

std::string_view Cursor::take(std::size_t length) {
  const std::string_view bytes = peek(length);
  skip(length);
  return bytes;
}

void Cursor::skip(std::uint64_t length) {
  if (length > remaining()) fail(Status::corrupt, "truncated: it ends before the data that its header lists");
  offset_ += length;
}

std::string_view Cursor::next_line() {
  ++line_number_;
  for (std::size_t length = 1024; length <= kMaxLineBytes; length *= 2) {
    const std::string_view ahead = peek(length);
    const std::size_t end = ahead.find(line_end_);
    if (end != std::string_view::npos) return take(end + 1);
    if (ahead.size() == remaining()) return take(ahead.size());
  }
  fail(Status::corrupt, "line {} is longer than {} bytes", line_number_, kMaxLineBytes);
}

const std::vector<std::string_view>& Cursor::next_words() {
  words_.clear();
  while (words_.empty() && remaining() > 0) split_words(next_line(), words_);
  return words_;
}

template <class T>
std::optional<T> parse_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (end != word.data() + word.size()) return {};
  if (error == std::errc{}) return value;
  if constexpr (std::is_same_v<T, float>) {
    if (const auto wide = parse_number<double>(word)) return float(*wide);
  }
  return {};
}

template std::optional<double> parse_number(std::string_view);
template std::optional<float> parse_number(std::string_view);
template std::optional<std::uint64_t> parse_number(std::string_view);

}  // namespace msp::ply

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "capture/colmap_fields.h"
#include "core/file.h"
#include "core/text.h"

namespace msp {
namespace {

constexpr std::size_t kMaxLineBytes = 64 << 20;  // A million keypoints.

bool is_blank(char c) { return c == ' ' || c == '\t'; }

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

// Takes the first word off trimmed text, and leaves it trimmed.
std::string_view take_word(std::string_view& text) {
  const std::string_view word(text.begin(), std::ranges::find_if(text, is_blank));
  text = trimmed(text.substr(word.size()));
  return word;
}

std::optional<double> to_number(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

// Whether the text is whole groups of words that end in a number. We have no use for the other words.
bool is_list(std::string_view text, int group_size) {
  std::uint64_t count = 0;
  std::string_view last = "0";
  for (; !text.empty(); ++count) last = take_word(text);
  return count % group_size == 0 && to_number(last);
}

class TextFields final : public ColmapFields {
 public:
  TextFields(const std::filesystem::path& file, const Monitor& monitor)
      : file_(open_file(file)), monitor_(monitor) {}

  bool next_record() override {
    if (!looked_ahead_ && !rest_.empty()) {
      refuse(Status::corrupt, "\"{}\" follows the last field", printable(rest_));
    }
    if (!std::exchange(looked_ahead_, false)) next_data_line();
    if (!rest_.empty()) {
      ++records_;
      return true;
    }
    // People delete records by hand and leave the comment, so neither of these is an error.
    if (double(records_) < stated_records_) {
      monitor_.warn(fmt::format("{}: it has {} records, but its heading says {}; it may be cut short",
                                file_->name(), records_, stated_records_));
    } else if (stated_records_ > 0 && !ends_with_line_end_) {
      monitor_.warn(fmt::format("{}: its last line has no end; it may be cut short", file_->name()));
    }
    return false;
  }

  std::uint64_t integer(int bytes, const char* what) override {
    const double value = real(what), limit = std::ldexp(1.0, 8 * bytes);
    if (value >= 0 && value < limit && value == std::floor(value)) return std::uint64_t(value);
    refuse(Status::corrupt, "the {} is {}, but must be a whole number from 0 to below {}", what, value,
           limit);
  }

  double real(const char* what) override {
    const std::string_view text = word(what);
    if (const auto value = to_number(text)) return *value;
    refuse(Status::corrupt, "the {} is \"{}\", which is not a number{}", what, printable(text),
           text.find_first_of(",;") == text.npos ? "" : "; use decimal points, and spaces between fields");
  }

  std::string camera_model() override { return printable(word("camera model")); }

  std::uint64_t sensor_type() override {
    const std::string_view type = word("sensor type");
    if (lower_case(type) == "camera") return kCameraSensor;
    if (lower_case(type) == "imu") return kImuSensor;
    refuse(Status::corrupt, "the sensor type is \"{}\", not CAMERA or IMU", printable(type));
  }

  // The rest of the line, so that names may hold spaces.
  std::string image_name() override {
    if (rest_.empty()) refuse(Status::corrupt, "the line ends before the name");
    return std::string(std::exchange(rest_, {}));
  }

  // An image's second line is often blank, and editors drop blank lines. So keypoints are told from the
  // next image by what the line holds.
  void skip_keypoints() override {
    next_data_line();
    looked_ahead_ = !is_list(rest_, 3);
    if (!looked_ahead_) rest_ = {};
  }

  void skip_track() override {
    if (!is_list(std::exchange(rest_, {}), 2)) refuse(Status::corrupt, "the track is not pairs of numbers");
  }

 private:
  std::string place() const override { return fmt::format("{}: line {}", file_->name(), line_number_); }

  std::string_view word(const char* what) {
    if (rest_.empty()) refuse(Status::corrupt, "the line ends before the {}", what);
    return take_word(rest_);
  }

  // Skips blank lines and comments. Leaves rest_ empty at the end of the file.
  void next_data_line() {
    while (next_line()) {
      std::string_view line = line_;
      if (line_number_ == 1 && line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
      rest_ = trimmed(line);
      // COLMAP writes "# Number of images: 97, mean observations per image: 1024.5".
      if (rest_.starts_with("# Number of ")) {
        const std::string_view count = rest_.substr(rest_.find(':') + 1);
        stated_records_ = to_number(trimmed(count.substr(0, count.find(',')))).value_or(0);
      }
      if (!rest_.empty() && !rest_.starts_with('#')) return;
    }
    rest_ = {};
  }

  // Lines end in LF, CR LF or CR.
  bool next_line() {
    line_.clear();
    if (next_ == buffer_.size() && !refill()) return false;
    ++line_number_;
    ends_with_line_end_ = false;
    while (next_ < buffer_.size() || refill()) {
      const char c = char(buffer_[next_++]);
      if (c == '\n' || c == '\r') {
        if (c == '\r' && (next_ < buffer_.size() || refill()) && char(buffer_[next_]) == '\n') ++next_;
        ends_with_line_end_ = true;
        break;
      }
      if (c == '\0') refuse(Status::corrupt, "this is not plain text; if it is UTF-16, save it as UTF-8");
      if (line_.size() == kMaxLineBytes)
        refuse(Status::unsupported, "it is over {} bytes long", kMaxLineBytes);
      line_ += c;
    }
    return true;
  }

  bool refill() {
    buffer_ = file_->read(offset_, std::min(kBufferBytes, file_->size() - offset_));
    offset_ += buffer_.size();
    next_ = 0;
    return !buffer_.empty();
  }

  std::shared_ptr<const ByteSource> file_;
  const Monitor& monitor_;
  std::vector<std::byte> buffer_;
  std::uint64_t offset_ = 0, next_ = 0;  // Of the buffer's end in the file, and of its first unread byte.
  std::string line_;
  std::string_view rest_;  // The unread fields of line_.
  std::uint64_t line_number_ = 0, records_ = 0;
  double stated_records_ = 0;
  bool looked_ahead_ = false;  // rest_ is the next record.
  bool ends_with_line_end_ = true;
};

}  // namespace

std::unique_ptr<ColmapFields> open_colmap_text(const std::filesystem::path& file, const Monitor& monitor) {
  return std::make_unique<TextFields>(file, monitor);
}

}  // namespace msp

#include <algorithm>
#include <bit>
#include <cstring>

#include "capture/colmap_fields.h"
#include "capture/colmap_lenses.h"
#include "core/file.h"

namespace msp {
namespace {

static_assert(std::endian::native == std::endian::little);

class BinaryFields final : public ColmapFields {
 public:
  explicit BinaryFields(const std::filesystem::path& file) : file_(open_file(file)) {
    record_count_ = integer(8, "count of records");
  }

  bool next_record() override {
    if (record_ == record_count_) {
      if (remaining() == 0) return false;
      refuse(Status::corrupt, "damaged: {} bytes follow the last record", remaining());
    }
    ++record_;
    return true;
  }

  std::uint64_t integer(int bytes, const char* what) override {
    if (remaining() < std::uint64_t(bytes)) fail_truncated(what);
    if (offset_ + bytes > buffer_offset_ + buffer_.size()) {
      buffer_ = file_->read(offset_, std::min(kBufferBytes, remaining()));
      buffer_offset_ = offset_;
    }
    std::uint64_t value = 0;
    std::memcpy(&value, &buffer_[offset_ - buffer_offset_], bytes);
    offset_ += bytes;
    return value;
  }

  double real(const char* what) override { return std::bit_cast<double>(integer(8, what)); }

  std::string camera_model() override {
    const std::uint64_t id = integer(4, "camera model");
    return id < colmap_camera_models().size() ? colmap_camera_models()[id].name
                                              : fmt::format("number {}", id);
  }

  std::uint64_t sensor_type() override {
    const std::uint64_t type = integer(4, "sensor type");
    if (type > kImuSensor)
      refuse(Status::corrupt, "the sensor type is {}, not 0 (camera) or 1 (IMU)", std::int32_t(type));
    return type;
  }

  std::string image_name() override {
    constexpr std::size_t kMaxLength = 4096;
    std::string name;
    while (const std::uint64_t byte = integer(1, "name")) {
      if (name.size() == kMaxLength)
        refuse(Status::corrupt, "damaged: the name is over {} bytes", kMaxLength);
      name += char(byte);
    }
    return name;
  }

  void skip_keypoints() override { skip_list(24, "keypoints"); }
  void skip_track() override { skip_list(8, "track"); }

 private:
  std::string place() const override {
    if (record_ == 0) return file_->name();
    return fmt::format("{}: record {} of {}", file_->name(), record_, record_count_);
  }

  std::uint64_t remaining() const { return file_->size() - offset_; }

  [[noreturn]] void fail_truncated(const char* what) const {
    refuse(Status::corrupt, "truncated or damaged: the file ends within the {}", what);
  }

  void skip_list(std::uint64_t item_bytes, const char* what) {
    const std::uint64_t count = integer(8, what);
    if (count > remaining() / item_bytes) fail_truncated(what);
    offset_ += count * item_bytes;
  }

  std::shared_ptr<const ByteSource> file_;
  std::vector<std::byte> buffer_;
  std::uint64_t offset_ = 0, buffer_offset_ = 0;
  std::uint64_t record_ = 0, record_count_ = 0;
};

}  // namespace

std::unique_ptr<ColmapFields> open_colmap_binary(const std::filesystem::path& file) {
  return std::make_unique<BinaryFields>(file);
}

}  // namespace msp

// COLMAP's binary and text files hold the same fields in the same order. This hides which of the two it is.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "capture/colmap.h"
#include "core/error.h"
#include "core/monitor.h"

namespace msp {

class ColmapFields {
 public:
  static constexpr std::uint64_t kCameraSensor = 0, kImuSensor = 1;

  virtual ~ColmapFields() = default;

  // Moves to the next record. False at the end of the file.
  virtual bool next_record() = 0;

  // `what` names the field in messages. `bytes` is the width of an unsigned integer.
  virtual std::uint64_t integer(int bytes, const char* what) = 0;
  virtual double real(const char* what) = 0;
  virtual std::string camera_model() = 0;
  virtual std::uint64_t sensor_type() = 0;
  virtual std::string image_name() = 0;
  virtual void skip_keypoints() = 0;
  virtual void skip_track() = 0;

  template <class... Args>
  [[noreturn]] void refuse(Status status, fmt::format_string<Args...> format, Args&&... args) const {
    fail(status, "{}: {}", place(), fmt::format(format, std::forward<Args>(args)...));
  }

 protected:
  static constexpr std::uint64_t kBufferBytes = 1 << 20;

 private:
  // The file, and the line or record in it.
  virtual std::string place() const = 0;
};

std::unique_ptr<ColmapFields> open_colmap_binary(const std::filesystem::path& file);
// Keeps a reference to the monitor, to warn of a file that looks cut short.
std::unique_ptr<ColmapFields> open_colmap_text(const std::filesystem::path& file, const Monitor& monitor);
// Whichever of those the model needs, for one of its files.
std::unique_ptr<ColmapFields> open_colmap_fields(const ColmapModel& model, const char* stem,
                                                 const Monitor& monitor);

double read_finite(ColmapFields& fields, const char* what);
Vec3d read_vector(ColmapFields& fields, const char* what);
// A quaternion and a translation, which take points into the posed thing's own frame.
Pose read_colmap_pose(ColmapFields& fields);

}  // namespace msp

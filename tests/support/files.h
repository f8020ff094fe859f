#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace msp::test {

// A new, empty folder that is removed with all it holds.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string read_bytes(const std::filesystem::path& file);
// Creates the folders above the file too.
void write_bytes(const std::filesystem::path& file, std::string_view bytes);

// A path within the real data sets: $MSP_DATA, or ../shared/data beside the checkout.
std::filesystem::path real_data(const std::filesystem::path& name);

}  // namespace msp::test

#define MSP_SKIP_WITHOUT_DATA(name)                         \
  if (!std::filesystem::exists(msp::test::real_data(name))) \
  GTEST_SKIP() << "needs the real data at " << msp::test::real_data(name) << "; set MSP_DATA"

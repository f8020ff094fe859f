// GDAL's programs, which judge what the SDK says of the map.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

namespace msp::test {

// Standard output and error.
inline std::string output_of(const std::string& command) {
  const std::string line = "export PROJ_NETWORK=OFF; " + command + " 2>&1";
  // NOLINTNEXTLINE(bugprone-command-processor): the tests write these commands themselves.
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(line.c_str(), "r"), pclose);
  std::string text;
  for (int c = std::fgetc(pipe.get()); c != EOF; c = std::fgetc(pipe.get())) text += char(c);
  return text;
}

inline std::vector<double> numbers_from(const std::string& command) {
  std::istringstream words(output_of(command));
  return {std::istream_iterator<double>(words), {}};
}

// Throws if GDAL has any complaint, since that is no JSON.
inline nlohmann::json gdal_info(const std::filesystem::path& file) {
  return nlohmann::json::parse(output_of("gdalinfo -json -checksum '" + file.string() + "'"));
}

// Each band's value at a place of the file's own coordinates.
inline std::vector<double> gdal_values(const std::filesystem::path& file, double x, double y) {
  return numbers_from("gdallocationinfo -valonly -geoloc '" + file.string() + "' " + std::to_string(x) + " " +
                      std::to_string(y));
}

// Longitudes and eastings come first.
inline std::array<double, 3> gdal_transform(const std::string& from, const std::string& to,
                                            const std::array<double, 3>& point) {
  std::ostringstream command;
  command.precision(17);
  command << "echo " << point[0] << ' ' << point[1] << ' ' << point[2] << " | gdaltransform -s_srs '" << from
          << "' -t_srs '" << to << "'";
  const std::vector<double> result = numbers_from(command.str());
  return {result.at(0), result.at(1), result.at(2)};
}

}  // namespace msp::test

#define MSP_SKIP_WITHOUT_GDAL()                            \
  if (msp::test::output_of("command -v gdalinfo").empty()) \
  GTEST_SKIP() << "needs GDAL's programs; install gdal-bin"

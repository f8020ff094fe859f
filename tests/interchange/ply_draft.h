// Writes PLY files for the reader's tests, with no help from the SDK.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

namespace msp::test {

struct PlyDraft {
  struct Property {
    std::string name;
    double value = 0;
    std::string type = "float";
    bool list = false;  // Of two items, with a ushort for its length.
  };
  using Row = std::vector<Property>;

  std::string format = "binary_little_endian", comments, line_end = "\n";
  Row face;  // If it has properties, two such rows come before the vertices, and two after.
  std::vector<Row> vertices{{{"x", 1},
                             {"y", 2},
                             {"z", 3},
                             {"f_dc_0", 4},
                             {"f_dc_1", 5},
                             {"f_dc_2", 6},
                             {"opacity", 7},
                             {"scale_0", 8},
                             {"scale_1", 9},
                             {"scale_2", 10},
                             {"rot_0", 11},
                             {"rot_1", 12},
                             {"rot_2", 13},
                             {"rot_3", 14}}};

  // These change the last vertex, and the first one gives the header.
  void remove(const std::string& name) {
    std::erase_if(vertices.back(), [&](const Property& property) { return property.name == name; });
  }
  void set(const std::string& name, double value, const std::string& type = "float") {
    const auto found = std::ranges::find(vertices.back(), name, &Property::name);
    (found != vertices.back().end() ? *found : vertices.back().emplace_back()) = {name, value, type};
  }

  std::string bytes() const {
    const std::vector<Row> faces(face.empty() ? 0 : 2, face);
    std::string header = "ply" + line_end + "format " + format + " 1.0" + line_end + comments, data;
    for (const auto& [name, rows] : {std::pair{"face", faces}, {"vertex", vertices}, {"edge", faces}}) {
      if (rows.empty()) continue;
      header += fmt::format("element {} {}{}", name, rows.size(), line_end);
      for (const Property& p : rows[0]) {
        header += fmt::format("property {}{} {}{}", p.list ? "list ushort " : "", p.type, p.name, line_end);
      }
      for (const Row& row : rows) data += encoded(row);
    }
    return header + "end_header" + line_end + data;
  }

 private:
  std::string encoded(const Row& row) const {
    std::string data;
    for (const Property& p : row) {
      if (p.list) data += encoded(2, "ushort") + encoded(p.value, p.type);
      data += encoded(p.value, p.type);
    }
    return format == "ascii" ? data + line_end : data;
  }

  std::string encoded(double value, const std::string& type) const {
    if (format == "ascii") return fmt::format("{} ", value);
    const auto raw = [&](auto number) {
      std::string data(reinterpret_cast<const char*>(&number), sizeof number);
      if (format == "binary_big_endian") std::ranges::reverse(data);
      return data;
    };
    if (type == "float" || type == "float32") return raw(float(value));
    if (type == "double" || type == "float64") return raw(value);
    const auto whole = std::int64_t(value);
    if (type.ends_with("char") || type.ends_with("8")) return raw(std::uint8_t(whole));
    if (type.ends_with("short") || type.ends_with("16")) return raw(std::uint16_t(whole));
    return type.ends_with("64") ? raw(whole) : raw(std::uint32_t(whole));
  }
};

}  // namespace msp::test

#include "capture/driving/npz.h"

#include <algorithm>
#include <cstring>

#include "capture/driving/text.h"
#include "capture/reconstruction.h"
#include "core/text.h"
#include "interchange/sog/archive.h"
#include "scene/validity.h"

namespace msp {
namespace {

// What follows a key in the header, which is a Python dictionary.
std::string_view after(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == header.npos) fail(Status::corrupt, "its array has no {}", key);
  return header.substr(std::min(header.find_first_not_of(" '\"(", colon + 1), header.size()));
}

template <class Number>
Number number_at(std::string_view bytes, std::size_t offset) {
  Number number{};
  std::memcpy(&number, bytes.data() + offset, sizeof number);
  return number;
}

Table2d parse_npy(std::string_view bytes, std::size_t most_rows) {
  constexpr std::size_t kLongestStart = 12, kMostColumns = 64;
  if (bytes.size() < kLongestStart || !bytes.starts_with("\x93NUMPY"))
    fail(Status::corrupt, "it holds no NumPy array");
  const bool is_first_version = bytes[6] == 1;
  const std::size_t start = is_first_version ? 10 : kLongestStart;
  const std::string_view header = bytes.substr(
      start, is_first_version ? number_at<std::uint16_t>(bytes, 8) : number_at<std::uint32_t>(bytes, 8));
  const std::string_view data = bytes.substr(start + header.size()),
                         type = after(header, "descr").substr(0, 3);
  if (type.starts_with('[')) fail(Status::unsupported, "its array is of records, and not a table of numbers");
  if (type != "<f4" && type != "<f8")
    fail(Status::unsupported, R"(its numbers are of the type "{}", not "<f4" or "<f8")", printable(type));
  std::string shape(after(header, "shape"));
  shape.resize(std::min(shape.find(')'), shape.size()));
  std::ranges::replace(shape, ',', ' ');
  const std::vector<double> sides = numbers_of(shape, "shape", 2);
  if (sides.size() != 2 || sides[0] < 0 || sides[0] > double(most_rows) || sides[1] < 1 ||
      sides[1] > kMostColumns)
    fail(Status::unsupported, "its array is not of up to {} rows and {} columns", most_rows, kMostColumns);
  Table2d table{std::size_t(sides[0]), std::size_t(sides[1])};
  const std::size_t count = table.rows * table.columns,
                    width = type == "<f4" ? sizeof(float) : sizeof(double);
  if (data.size() != count * width)
    fail(Status::corrupt, "its array has {} bytes, not {}", data.size(), count * width);
  const bool is_by_column = after(header, "fortran_order").starts_with("True");
  table.values.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t offset =
        width * (is_by_column ? i % table.columns * table.rows + i / table.columns : i);
    table.values[i] =
        width == sizeof(float) ? number_at<float>(data, offset) : float(number_at<double>(data, offset));
  }
  return table;
}

}  // namespace

Table2d read_npz(const std::filesystem::path& file, const std::string& array, std::size_t most_rows) {
  constexpr std::uint64_t kMostBytes = 1 << 30;
  return with_context(file.string(), [&] {
    const std::vector<std::byte> bytes = sog::Archive(read_pose_file(file)).read(array + ".npy", kMostBytes);
    return parse_npy({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, most_rows);
  });
}

}  // namespace msp

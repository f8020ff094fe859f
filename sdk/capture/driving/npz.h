#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace msp {

struct Table2d {
  std::size_t rows = 0, columns = 0;
  std::vector<float> values;  // Row by row.
};

// A two-dimensional array of floats or doubles in one of NumPy's archives. Failures name the file.
Table2d read_npz(const std::filesystem::path& file, const std::string& array, std::size_t most_rows);

}  // namespace msp

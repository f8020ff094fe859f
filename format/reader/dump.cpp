// Prints the splats of a .mscene file, one on each line: the centre, and then rows 3 and up of the tile.
#include <fstream>
#include <iomanip>
#include <iostream>

#include "mscene.h"

namespace {

void print(mscene::Reader& reader, const mscene::Entry& entry) {
  for (const mscene::Entry& child : reader.children(entry)) print(reader, child);
  if (!entry.tile) return;
  const mscene::Tile tile = reader.splats(entry);
  for (std::size_t i = 0; i < tile.centres.size(); ++i) {
    const auto& [x, y, z] = tile.centres[i];
    std::cout << std::setprecision(17) << x << ' ' << y << ' ' << z << std::setprecision(9);
    for (std::size_t row = 3; row < tile.rows.size(); ++row) std::cout << ' ' << tile.rows[row][i];
    std::cout << '\n';
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "usage: mscene-dump FILE\n";
    return 2;
  }
  try {
    std::ifstream file(arguments[1], std::ios::binary);
    mscene::Reader reader(file);
    for (const mscene::Entry& entry : reader.entries()) print(reader, entry);
  } catch (const std::exception& error) {
    std::cerr << arguments[1] << ": " << error.what() << '\n';
    return 1;
  }
  return std::cout.flush() ? 0 : 1;
}

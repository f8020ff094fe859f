#include "capture/photo.h"

#include <algorithm>
#include <array>

#include "capture/image_io.h"
#include "core/error.h"

namespace msp {
namespace {

// Calls add(input pixel, weight) for the pixels under one output pixel, along an axis that goes from
// `from` pixels to `to`. The weights are the overlaps, in units that make them whole and sum to `from`.
template <class Add>
void for_each_overlap(std::uint32_t output, std::uint32_t from, std::uint32_t to, const Add& add) {
  const std::uint32_t begin = output * from, end = begin + from;
  for (std::uint32_t input = begin / to; input * to < end; ++input) {
    add(input, std::min(end, (input + 1) * to) - std::max(begin, input * to));
  }
}

void average_overlaps(const Image& image, Image& result) {
  const ImageSize size{result.width, result.height};
  const std::uint64_t total_weight = std::uint64_t(image.width) * image.height;
  std::vector<std::uint32_t> column_sums(std::size_t(image.width) * 4);
  for (std::uint32_t y = 0; y < size.height; ++y) {
    std::ranges::fill(column_sums, 0);
    for_each_overlap(y, image.height, size.height, [&](std::size_t row, std::uint32_t weight) {
      const auto* samples = reinterpret_cast<const std::uint8_t*>(&image.pixels[row * image.width]);
      for (std::size_t i = 0; i < column_sums.size(); ++i) column_sums[i] += weight * samples[i];
    });
    for (std::uint32_t x = 0; x < size.width; ++x) {
      std::array<std::uint64_t, 4> sums{};
      for_each_overlap(x, image.width, size.width, [&](std::size_t column, std::uint64_t weight) {
        for (std::size_t c = 0; c < 4; ++c) sums[c] += weight * column_sums[column * 4 + c];
      });
      const auto mean = [&](int c) { return std::uint8_t((sums[c] + total_weight / 2) / total_weight); };
      result.pixels[std::size_t(y) * size.width + x] = {mean(0), mean(1), mean(2), mean(3)};
    }
  }
}

// The same, where each output pixel covers a whole square of input pixels. Its loops vectorise.
template <std::size_t Side>
void average_squares(const Image& image, Image& result) {
  constexpr std::size_t kArea = Side * Side;
  const std::size_t width = result.width, stride = 4 * Side * width;
  std::vector<std::uint16_t> column_sums(stride);
  for (std::size_t y = 0; y < result.height; ++y) {
    const auto* in = reinterpret_cast<const std::uint8_t*>(&image.pixels[y * Side * image.width]);
    auto* out = reinterpret_cast<std::uint8_t*>(&result.pixels[y * width]);
    std::uint16_t* sums = column_sums.data();
    for (std::size_t i = 0; i < stride; ++i) {
      std::uint16_t sum = 0;
      for (std::size_t row = 0; row < Side; ++row) sum += in[row * stride + i];
      sums[i] = sum;
    }
    for (std::size_t x = 0; x < width; ++x) {
      for (std::size_t c = 0; c < 4; ++c) {
        std::uint16_t sum = kArea / 2;
        for (std::size_t column = 0; column < Side; ++column) sum += sums[4 * (x * Side + column) + c];
        out[4 * x + c] = sum / kArea;
      }
    }
  }
}

void spread_ignored(const Image& image, Image& result) {
  for (std::size_t y = 0; y < image.height; ++y) {
    const Rgba8* row = &image.pixels[y * image.width];
    if (std::count_if(row, row + image.width, [](Rgba8 pixel) { return pixel.a == 0; }) == 0) continue;
    for (std::size_t x = 0; x < image.width; ++x) {
      if (!row[x].is_ignored()) continue;
      for_each_overlap(y, result.height, image.height, [&](std::size_t line, std::uint32_t) {
        for_each_overlap(x, result.width, image.width, [&](std::size_t column, std::uint32_t) {
          result.pixels[line * result.width + column] = kIgnoredPixel;
        });
      });
    }
  }
}

// The one that holds the centre of a pixel of an image of another size.
std::size_t nearest_pixel(ImageSize size, std::size_t index, ImageSize other) {
  return (2 * (index / other.width) + 1) * size.height / (2 * std::size_t{other.height}) * size.width +
         (2 * (index % other.width) + 1) * size.width / (2 * std::size_t{other.width});
}

void check_shape(const std::filesystem::path& file, ImageSize size, const Photo& photo) {
  if (has_like_shape(size, photo.camera.size)) return;
  fail(Status::corrupt, "{}: it is {}x{} pixels, which is not the shape of its photo, {}x{}", file.string(),
       size.width, size.height, photo.camera.size.width, photo.camera.size.height);
}

void apply_mask(const Photo& photo, Image& image) {
  const Image mask = decode_image(photo.mask);
  check_shape(photo.mask, {mask.width, mask.height}, photo);
  const auto level = [](Rgba8 pixel) { return int(std::max({pixel.r, pixel.g, pixel.b})); };
  // Masks come as 0 and 1, as 0 and 255, and with the noise of JPEG.
  const int black = level(std::ranges::max(mask.pixels, {}, level)) / 4;
  for (std::size_t index = 0; index < image.pixels.size(); ++index) {
    const std::size_t place = nearest_pixel({mask.width, mask.height}, index, photo.camera.size);
    if ((level(mask.pixels[place]) <= black) != photo.mask_is_inverted) image.pixels[index] = kIgnoredPixel;
  }
}

// It picks depths, since a mean would put some between two surfaces.
template <class Value>
DepthMap picked_depths(ImageSize size, const std::vector<Value>& values, double unit) {
  DepthMap map = blank_depth_map(size, 1);
  for (std::size_t index = 0; index < map.depths.size(); ++index) {
    map.depths[index] = float(unit * values[nearest_pixel(size, index, {map.width, map.height})]);
  }
  return map;
}

}  // namespace

bool has_like_shape(ImageSize a, ImageSize b) {
  const double stretch = (double(a.width) / b.width) / (double(a.height) / b.height);
  return std::abs(stretch - 1) <= 0.01 + 2.0 / std::min({a.width, a.height, b.width, b.height});
}

DepthMap blank_depth_map(ImageSize size, double factor) {
  factor = std::min({factor, 1.0, double(kMaxDepthSide) / std::max(size.width, size.height)});
  const auto side = [&](std::uint32_t full) {
    return std::max(1U, std::uint32_t(std::lround(full * factor)));
  };
  return {side(size.width), side(size.height),
          std::vector<float>(std::size_t{side(size.width)} * side(size.height))};
}

DepthMap load_depths(const Photo& photo) {
  if (const auto* held = std::get_if<std::shared_ptr<const DepthMap>>(&photo.depths)) {
    return picked_depths({(*held)->width, (*held)->height}, (*held)->depths, 1);
  }
  const auto* file = std::get_if<DepthFile>(&photo.depths);
  if (file == nullptr) return {};
  const ImageSize size = read_image_size(file->path);
  check_shape(file->path, size, photo);
  return picked_depths(size, decode_grey_png(file->path, size), file->unit);
}

Image shrunk(const Image& image, ImageSize size) {
  Image result{size.width, size.height, std::vector<Rgba8>(std::size_t(size.width) * size.height)};
  const auto shrinks_by = [&](std::uint32_t factor) {
    return image.width == factor * size.width && image.height == factor * size.height;
  };
  if (shrinks_by(2)) {
    average_squares<2>(image, result);
  } else if (shrinks_by(4)) {
    average_squares<4>(image, result);
  } else {
    average_overlaps(image, result);
  }
  spread_ignored(image, result);
  return result;
}

Camera downscaled(const Camera& camera, std::uint32_t downscale) {
  if (downscale == 0) fail(Status::argument, "the downscale must be 1 or more");
  const auto shrink = [&](std::uint32_t side) { return std::max(1U, (side + downscale / 2) / downscale); };
  return camera.resized({shrink(camera.size.width), shrink(camera.size.height)});
}

Image load_photo(const Photo& photo, std::uint32_t downscale) {
  const ImageSize stored = photo.camera.size, size = downscaled(photo.camera, downscale).size;
  if (const auto* image = std::get_if<std::shared_ptr<const Image>>(&photo.source)) {
    return size == stored ? **image : shrunk(**image, size);
  }
  const auto* file = std::get_if<std::filesystem::path>(&photo.source);
  Image image = file != nullptr ? decode_image(*file) : std::get<std::function<Image()>>(photo.source)();
  if (ImageSize{image.width, image.height} != stored) {
    fail(Status::corrupt, "{}: it is {}x{} pixels, but its camera is {}x{}",
         file != nullptr ? file->string() : photo.name, image.width, image.height, stored.width,
         stored.height);
  }
  if (!photo.mask.empty()) apply_mask(photo, image);
  if (size == stored) return image;
  return shrunk(image, size);
}

}  // namespace msp

// The decoders behind image_io.h.
#pragma once

#include "core/byte_source.h"
#include "core/image.h"
#include "math/lens.h"

namespace msp {

ImageSize jpeg_size(const ByteSource& file);
ImageSize png_size(const ByteSource& file);

// These fill an image that has the size given by the functions above.
void decode_jpeg(const ByteSource& file, Image& image);
void decode_png(const ByteSource& file, Image& image);

}  // namespace msp

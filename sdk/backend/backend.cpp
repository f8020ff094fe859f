#include "backend/backend.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"
#include "core/error.h"

namespace msp {

void check_tile_hits(std::uint64_t count) {
  if (count <= kMaxTileHits) return;
  fail(Status::unsupported,
       "the splats of one view cover {} tiles of 16x16 pixels, and the limit is {}: use a smaller image",
       count, kMaxTileHits);
}

std::unique_ptr<Backend> make_backend(const Device& device, Purpose purpose) {
  return device.kind == DeviceKind::cpu ? cpu::make_backend(purpose) : cuda::make_backend(device, purpose);
}

}  // namespace msp

#include "backend/backend.h"

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"

namespace msp {

std::unique_ptr<Backend> make_backend(const Device& device, const Capacity& capacity) {
  return device.kind == DeviceKind::cpu ? cpu::make_backend(capacity) : cuda::make_backend(device, capacity);
}

}  // namespace msp

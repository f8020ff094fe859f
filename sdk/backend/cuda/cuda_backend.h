// The only header of this folder that others include. It names no CUDA type.
#pragma once

#include <string>
#include <vector>

#include "backend/backend.h"

namespace msp::cuda {

struct DeviceSearch {
  std::vector<Device> devices;
  std::string why_none;
};

DeviceSearch find_devices();
// What is free on the GPU, and what the driver already takes for this process.
std::uint64_t available_bytes(const Device& device);
// On this thread, for good: it is a rank's, and NCCL takes its GPU from there.
void make_current(const Device& device);
PassCosts pass_costs(Purpose purpose, std::size_t passes_in_flight);
std::unique_ptr<Backend> make_backend(const Device& device, const Capacity& capacity);

}  // namespace msp::cuda

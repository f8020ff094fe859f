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
std::unique_ptr<Backend> make_backend(const Device& device, Purpose purpose);

}  // namespace msp::cuda

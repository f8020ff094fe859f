#pragma once

#include "backend/backend.h"

namespace msp::cpu {

Device describe_device();
std::unique_ptr<Backend> make_backend(Purpose purpose);

}  // namespace msp::cpu

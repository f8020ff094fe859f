#pragma once

#include "backend/backend.h"

namespace msp::cpu {

Device describe_device();
PassCosts pass_costs(Purpose purpose);
std::unique_ptr<Backend> make_backend(const Capacity& capacity);

}  // namespace msp::cpu

// Libraries that bring dozens of others with them are not linked, but loaded at the first call into them.
#pragma once

#include <dlfcn.h>

#include "core/error.h"

// A function of a library. msp_load_late() in CMake defines the soname.
#define MSP_LATE(soname, name)                                                                   \
  ([] {                                                                                          \
    static auto* const function = reinterpret_cast<decltype(&(name))>(msp::load(soname, #name)); \
    return function;                                                                             \
  }())

namespace msp {

inline void* load(const char* soname, const char* name) {
  void* library = ::dlopen(soname, RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (function == nullptr)
    fail(Status::unsupported, "it needs {}, which did not load: {}", soname, ::dlerror());
  return function;
}

}  // namespace msp

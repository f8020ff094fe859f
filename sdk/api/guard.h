// What every entry point is built from: no exception passes, and no pointer or size is trusted.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>

#include "core/error.h"
#include "metrosplat/metrosplat.h"

namespace msp::api {

// Turns the exception being handled into a status and this thread's last error.
msp_status record_exception() noexcept;

template <class Body>
msp_status guard(const Body& body) noexcept {
  try {
    body();
    return MSP_OK;
  } catch (...) {
    return record_exception();
  }
}

template <class T>
T& need(T* pointer, const char* name) {
  if (pointer == nullptr) fail(Status::argument, "{} is NULL", name);
  return *pointer;
}

// For an entry point that makes a handle from the value that `body` returns.
template <class Handle, class Body>
msp_status guard_new(Handle** out, const Body& body) noexcept {
  return guard([&] {
    need(out, "out") = nullptr;
    *out = new Handle(body());  // NOLINT(bugprone-unhandled-exception-at-new): guard() catches it.
  });
}

// A struct's size in the first release that had it. Specialise this when the struct grows.
template <class T>
inline constexpr std::size_t kFirstSize = sizeof(T);

void check_struct_size(std::uint64_t size, std::size_t first_size, const char* name);
void check_unknown_fields(std::span<const std::byte> bytes, const char* name);

// The caller's struct, laid over the defaults.
template <class T>
T read_struct(const T* given, T defaults, const char* name) {
  const std::uint64_t size = need(given, name).struct_size;
  check_struct_size(size, kFirstSize<T>, name);
  const std::size_t known = std::min(size, sizeof(T));
  check_unknown_fields(std::span(reinterpret_cast<const std::byte*>(given), size).subspan(known), name);
  std::memcpy(&defaults, given, known);
  if constexpr (requires { defaults.reserved; }) {
    if (defaults.reserved != 0) fail(Status::argument, "{}->reserved is not 0", name);
  }
  return defaults;
}

template <class T>
T read_options(const T* given, const T& defaults) {
  return given == nullptr ? defaults : read_struct(given, defaults, "options");
}

// Fills as much as the caller's struct has room for, keeping its struct_size.
template <class T>
void write_struct(T* out, T value, const char* name) {
  value.struct_size = need(out, name).struct_size;
  check_struct_size(value.struct_size, kFirstSize<T>, name);
  std::memset(out, 0, value.struct_size);
  std::memcpy(out, &value, std::min(value.struct_size, sizeof(T)));
}

void check_index(std::uint64_t index, std::uint64_t count, const char* name);

template <class Items>
const auto& item(const Items& items, std::uint64_t index, const char* name) {
  check_index(index, items.size(), name);
  return items[index];
}

}  // namespace msp::api

#include "guard.h"

#include <array>
#include <cstdio>
#include <filesystem>

namespace msp::api {
namespace {

// Far beyond any struct, so that a struct_size left uninitialised is caught before it is trusted.
constexpr std::uint64_t kMaxStructSize = 4096;

static_assert(int(Status::argument) == MSP_ERROR_ARGUMENT && int(Status::io) == MSP_ERROR_IO &&
              int(Status::corrupt) == MSP_ERROR_CORRUPT && int(Status::version) == MSP_ERROR_VERSION &&
              int(Status::unsupported) == MSP_ERROR_UNSUPPORTED && int(Status::memory) == MSP_ERROR_MEMORY &&
              int(Status::device) == MSP_ERROR_DEVICE && int(Status::cancelled) == MSP_ERROR_CANCELLED &&
              int(Status::internal) == MSP_ERROR_INTERNAL);

// Fixed, so that running out of memory can be reported.
thread_local std::array<char, 8192> last_error{};

msp_status record(msp_status status, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

}  // namespace

msp_status record_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(msp_status(error.status()), error.what());
  } catch (const std::bad_alloc&) {
    return record(MSP_ERROR_MEMORY, "out of host memory");
  } catch (const std::length_error&) {
    return record(MSP_ERROR_MEMORY, "out of host memory");
  } catch (const std::filesystem::filesystem_error& error) {
    return record(MSP_ERROR_IO, error.what());
  } catch (const std::exception& error) {
    return record(MSP_ERROR_INTERNAL, error.what());
  } catch (...) {
    return record(MSP_ERROR_INTERNAL, "unexpected failure");
  }
}

void check_struct_size(std::uint64_t size, std::size_t first_size, const char* name) {
  if (size < first_size || size > kMaxStructSize) {
    fail(Status::argument, "{}->struct_size is {}; start the struct from its MSP_..._INIT", name, size);
  }
}

void check_unknown_fields(std::span<const std::byte> bytes, const char* name) {
  if (std::ranges::any_of(bytes, [](std::byte byte) { return byte != std::byte{0}; })) {
    fail(Status::argument, "{} sets a field that Metrosplat {} does not know", name, msp_version());
  }
}

void check_index(std::uint64_t index, std::uint64_t count, const char* name) {
  if (index >= count) fail(Status::argument, "there is no {} {}: the count is {}", name, index, count);
}

}  // namespace msp::api

const char* msp_last_error(void) { return msp::api::last_error.data(); }

const char* msp_version(void) { return MSP_VERSION; }

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/monitor.h"

namespace msp {

enum class DeviceKind : std::uint8_t { cpu, cuda };

// What each job (a trainer, a renderer) may take for pages, photos and scratch. Unset, it is most of what is
// free when the job starts.
struct Budgets {
  // On a GPU this counts the driver's own share. On the CPU it is the part of `host_bytes` that plays a
  // GPU's.
  std::optional<std::uint64_t> device_bytes, host_bytes;
  // Where pages go that fit in neither. Empty for $TMPDIR, or else /var/tmp.
  std::filesystem::path spill_folder;
};

struct Device {
  DeviceKind kind = DeviceKind::cpu;
  int ordinal = 0;
  std::string id;           // As choose_device() takes it: "cpu", "cuda:0".
  std::string description;  // "NVIDIA H100 80GB HBM3", "16 threads, AVX2".
  std::uint64_t memory_bytes = 0;
  Budgets budgets;
};

// The CPU, then every GPU that can be used.
std::vector<Device> list_devices();

// Takes "auto", "cpu", "cuda" or "cuda:N". "auto" logs why if it falls back to the CPU; "cuda" never falls
// back.
Device choose_device(std::string_view request, const Monitor& monitor);

}  // namespace msp

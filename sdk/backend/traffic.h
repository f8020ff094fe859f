#pragma once

#include <cstdint>

namespace msp {

// Where a job's data lies, and how much of it has moved. Counts and times are totals since the job began.
struct Traffic {
  // Of the pages in each tier now.
  std::uint64_t device_page_bytes = 0, host_page_bytes = 0, disk_page_bytes = 0;
  std::uint64_t photo_bytes = 0;  // Decoded, in host memory now.
  // On a GPU, with the driver's own share. 0 on the CPU, whose memory is the host's.
  std::uint64_t peak_device_bytes = 0;

  // The pages that views have needed, and those of them that were on the device already.
  std::uint64_t pages_needed = 0, page_hits = 0;
  std::uint64_t paged_in_bytes = 0, paged_out_bytes = 0;  // To and from the device.
  std::uint64_t disk_read_bytes = 0, disk_written_bytes = 0;
  std::uint64_t split_views = 0;  // How often a view, or a part of one, was too large and was halved.

  // How long a GPU has been busy with kernels, and with moving pages each way, by CUDA events. 0 on the CPU.
  double kernel_seconds = 0, paging_in_seconds = 0, paging_out_seconds = 0;
};

}  // namespace msp

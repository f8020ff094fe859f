#pragma once

#include <array>
#include <vector>

#include "backend/backend.h"
#include "backend/cuda/interval.h"
#include "backend/host_memory.h"

namespace msp::cuda {

// Copies pages between the device and pinned host memory, on a stream for each direction, beside the kernels.
class PageMover {
 public:
  PageMover(std::size_t page_bytes, GpuClock& clock) : page_bytes_(page_bytes), clock_(clock) {}
  ~PageMover();
  PageMover(const PageMover&) = delete;
  PageMover& operator=(const PageMover&) = delete;

  std::byte* pin_host_memory(std::size_t bytes);

  // As in Backend. `kernels` is the stream of the passes.
  void start(Tier to, std::span<const PageCopy> copies, cudaStream_t kernels);
  std::uint64_t finished();
  void await();
  // Spent on the finished moves to this tier.
  double seconds(Tier to) const { return (to == Tier::device ? inward_ : outward_).seconds; }

 private:
  struct Direction {
    GpuRow row;
    Stream stream = make_stream();
    double seconds = 0;
  };

  struct Move {
    Direction* direction = nullptr;
    Interval interval;
  };

  Move& move(std::uint64_t number) { return moves_[number % moves_.size()]; }
  void enqueue(std::span<const PageCopy> copies, cudaStream_t stream);
  void finish_oldest();

  std::size_t page_bytes_;
  GpuClock& clock_;
  std::vector<HostMemory> registered_;
  std::vector<PinnedMemory> allocated_;
  Direction inward_{GpuRow::paging_in}, outward_{GpuRow::paging_out};
  Event written_back_ = make_event();
  std::array<Move, 64> moves_;
  std::uint64_t started_ = 0, finished_ = 0;
  // Kept for their memory.
  std::vector<void*> targets_, sources_;
  std::vector<std::size_t> sizes_;
};

}  // namespace msp::cuda

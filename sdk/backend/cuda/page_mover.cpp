#include "backend/cuda/page_mover.h"

#include "core/parallel.h"

namespace msp::cuda {
namespace {

constexpr const char* kMoving = "moving pages";
constexpr std::size_t kSystemPageBytes = 4096, kHugePageBytes = std::size_t{2} << 20;

}  // namespace

PageMover::~PageMover() {
  for (const Direction* direction : {&inward_, &outward_}) cudaStreamSynchronize(direction->stream.get());
  for (const HostMemory& memory : registered_) cudaHostUnregister(memory.get());
}

// Registering is several times as quick as cudaHostAlloc, the more so for faulting the memory in on every
// core first. But on some systems, such as WSL, the GPU then sees the memory at another address.
std::byte* PageMover::pin_host_memory(std::size_t bytes) {
  int keeps_address = 0;
  check(
      cudaDeviceGetAttribute(&keeps_address, cudaDevAttrCanUseHostPointerForRegisteredMem, clock_.ordinal()),
      "querying the GPU");
  if (keeps_address == 0)
    return static_cast<std::byte*>(allocated_.emplace_back(allocate_pinned(bytes)).get());
  HostMemory memory = map_host_memory(bytes);
  for_each_index("touching memory", (bytes + kHugePageBytes - 1) / kHugePageBytes, [&](std::size_t piece) {
    const std::size_t first = piece * kHugePageBytes, end = std::min(bytes, first + kHugePageBytes);
    for (std::size_t at = first; at < end; at += kSystemPageBytes) memory.get()[at] = {};
  });
  registered_.reserve(registered_.size() + 1);
  check(cudaHostRegister(memory.get(), bytes, cudaHostRegisterMapped), "pinning host memory");
  return registered_.emplace_back(std::move(memory)).get();
}

void PageMover::start(Tier to, std::span<const PageCopy> copies, cudaStream_t kernels) {
  if (started_ - finished_ == moves_.size()) finish_oldest();
  Move& next = move(started_);
  next.direction = to == Tier::device ? &inward_ : &outward_;
  cudaStream_t stream = next.direction->stream.get();
  if (to == Tier::device) check(cudaStreamWaitEvent(stream, written_back_.get()), kMoving);

  next.interval.begin(stream);
  enqueue(copies, stream);
  next.interval.end("pages", stream);

  if (to == Tier::device) {
    check(cudaStreamWaitEvent(kernels, next.interval.end_event()), kMoving);
  } else {
    check(cudaEventRecord(written_back_.get(), stream), kMoving);
  }
  ++started_;
}

// One call fills the link, where a call for each page gets a third of it. A kernel that gathers pages is no
// quicker, and slows the passes.
void PageMover::enqueue(std::span<const PageCopy> copies, cudaStream_t stream) {
  targets_.clear();
  sources_.clear();
  for (const PageCopy& copy : copies) {
    targets_.push_back(copy.to);
    sources_.push_back(const_cast<PackedSplats*>(copy.from));
  }
  sizes_.assign(copies.size(), page_bytes_);
  cudaMemcpyAttributes attributes{.srcAccessOrder = cudaMemcpySrcAccessOrderStream,
                                  .flags = cudaMemcpyFlagPreferOverlapWithCompute};
  std::size_t first = 0;
  check(cudaMemcpyBatchAsync(targets_.data(), sources_.data(), sizes_.data(), copies.size(), &attributes,
                             &first, 1,
#if CUDART_VERSION < 13000
                             &first,  // For the index of a copy that fails.
#endif
                             stream),
        kMoving);
}

std::uint64_t PageMover::finished() {
  while (finished_ < started_ && cudaEventQuery(move(finished_).interval.end_event()) != cudaErrorNotReady) {
    finish_oldest();
  }
  return finished_;
}

void PageMover::await() {
  while (finished_ < started_) finish_oldest();
}

void PageMover::finish_oldest() {
  const Move& oldest = move(finished_);
  check(cudaEventSynchronize(oldest.interval.end_event()), kMoving);
  oldest.direction->seconds += oldest.interval.account(clock_, oldest.direction->row);
  ++finished_;
}

}  // namespace msp::cuda

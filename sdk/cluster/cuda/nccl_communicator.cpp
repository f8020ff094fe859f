#include "cluster/cuda/nccl_communicator.h"

#include <cstring>

#include "cluster/blame.h"
#include "cluster/messages.h"

namespace msp::nccl {
namespace {

// The first round of all_gather() moves this much from each rank: a length, and as many bytes as fit.
constexpr std::size_t kHeadBytes = 4096, kHeadPayload = kHeadBytes - sizeof(std::uint64_t);
// A larger bucket makes its buffers grow, which waits for the stream.
constexpr std::size_t kUsualSumSize = std::size_t{1} << 18;
// About as many sends, and as many receives, go in one NCCL group, to stay well within its queues.
constexpr std::size_t kGroupMessages = 256;
constexpr std::chrono::milliseconds kWatchPeriod{20};

}  // namespace

NcclCommunicator::NcclCommunicator(const Device& device, Rank rank, Rank ranks, double stall_seconds,
                                   std::shared_ptr<ThreadCommunicator> threads)
    : ordinal_(device.ordinal),
      rank_(rank),
      ranks_(ranks),
      stall_seconds_(stall_seconds),
      threads_(std::move(threads)),
      roll_(rank, device.id, join_seconds(stall_seconds)),
      peer_counts_(ranks) {
  heads_.fit(ranks * kHeadBytes);
  if (threads_) return;
  for (Sum& sum : sums_) {
    sum.host.fit(kUsualSumSize);
    sum.device.fit(queue_, kUsualSumSize, kUsualSumSize);
  }
}

NcclCommunicator::~NcclCommunicator() {
  // ncclCommDestroy() can wait for ever for a peer. Once all ranks have what was sent, aborting loses
  // nothing.
  roll_.leave();
  watchdog_ = {};
  const cuda::CurrentDevice current(ordinal_, std::nothrow);
  session_.abort();
  follower_ = {};
  cudaStreamSynchronize(own_stream());
  pools_.clear();
}

void NcclCommunicator::join(const ncclUniqueId& id) {
  const cuda::CurrentDevice current(ordinal_);
  try {
    session_.join(id, rank_, ranks_);
    for (const Backoff backoff; !session_.is_ready(); backoff.pause()) {
      check();
      if (backoff.seconds() > join_seconds(stall_seconds_)) {
        fail(Status::device, "not all of the {} ranks joined within {:g} s", ranks_,
             join_seconds(stall_seconds_));
      }
    }
    follower_ = std::jthread([this](const std::stop_token& stop) { follow_stream(stop); });
    watchdog_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
    // A thread that is still joining has a time limit of its own.
    const Patience patience = threads_ ? Patience::unlimited : Patience::limited;
    roll_.meet([&](std::span<const std::byte> own) { return all_gather(own, patience); });
    open_links();
    all_gather({}, patience);
  } catch (const Error& error) {
    abort(error);
    check();
  }
  roll_.set_stall_limit(stall_seconds_);
}

// NCCL connects two ranks at their first message, which allocates and waits for both hosts.
void NcclCommunicator::open_links() {
  std::vector<Message> sends, receives;
  for (Rank peer = 0; peer < ranks_; ++peer) {
    if (peer == rank_) continue;
    sends.push_back({peer, heads_.data() + rank_ * kHeadBytes, kHeadBytes});
    receives.push_back({peer, heads_.data() + peer * kHeadBytes, kHeadBytes});
  }
  wait_until_finished(transfer(sends, receives, nullptr, false));
  if (threads_) return;
  // Small and large sums take different routes.
  for (const std::size_t size : {std::size_t{1}, kUsualSumSize}) {
    start_sum(std::vector<float>(size));
    finish_sum();
  }
}

std::uint64_t NcclCommunicator::begin_operation(cudaStream_t after, bool is_transfer, Patience patience) {
  check();
  const std::uint64_t operation = roll_.reach(patience);
  for (const Backoff backoff; poll().retired + Timeline::kCapacity < operation; backoff.pause()) check();
  timeline_.begin(operation, after, is_transfer);
  return operation;
}

template <class Calls>
void NcclCommunicator::launch(const Calls& calls) {
  try {
    session_.run_group(std::cref(calls));
    for (const Backoff backoff; !session_.is_ready(); backoff.pause()) check();
  } catch (const Error& error) {
    roll_.suspect(error);
    while (!roll_.wait_for_failure(kWatchPeriod)) continue;
    check();
  }
}

Timeline::Counts NcclCommunicator::poll() {
  const Timeline::Counts counts = timeline_.poll();
  roll_.advance(counts.begun, counts.finished);
  return counts;
}

void NcclCommunicator::wait_until_finished(std::uint64_t operation) {
  for (const Backoff backoff; poll().finished < operation; backoff.pause()) check();
  // An abort ends kernels too.
  check();
}

std::vector<std::vector<std::byte>> NcclCommunicator::all_gather(std::span<const std::byte> own,
                                                                 Patience patience) {
  if (threads_) return threads_->all_gather(own, patience);
  const cuda::CurrentDevice current(ordinal_);
  std::byte* const heads = heads_.data();
  std::byte* const own_head = heads + rank_ * kHeadBytes;
  std::uint64_t length = own.size();
  std::memcpy(own_head, &length, sizeof length);
  std::copy_n(own.data(), std::min(own.size(), kHeadPayload), own_head + sizeof length);

  const std::uint64_t operation = begin_operation(nullptr, false, patience);
  roll_.announce();
  // A long wait is spent on the host, since NCCL's kernel would spin on the GPU.
  if (patience == Patience::unlimited) roll_.wait_for_others();
  check();
  launch([&](ncclComm_t handle) {
    nccl::check(nccl_.ncclAllGather(own_head, heads, kHeadBytes, ncclUint8, handle, own_stream()),
                "gathering");
  });
  timeline_.end(operation);
  wait_until_finished(operation);
  use_.control_bytes += (kHeadBytes + std::max(own.size(), kHeadPayload) - kHeadPayload) * (ranks_ - 1);

  std::vector<std::vector<std::byte>> all(ranks_);
  for (Rank rank = 0; rank < ranks_; ++rank) {
    const std::byte* const head = heads + rank * kHeadBytes;
    std::memcpy(&length, head, sizeof length);
    all[rank].resize(length);
    std::copy_n(head + sizeof length, std::min<std::size_t>(length, kHeadPayload), all[rank].data());
  }
  gather_tails(own, all);
  return all;
}

// The second round, for what did not fit the first. The parts of `all` have their lengths.
void NcclCommunicator::gather_tails(std::span<const std::byte> own,
                                    std::vector<std::vector<std::byte>>& all) {
  struct Tail {
    Rank rank;
    std::size_t offset, bytes;
  };
  std::vector<Tail> tails;
  std::size_t total = 0;
  for (Rank rank = 0; rank < ranks_; ++rank) {
    if (all[rank].size() <= kHeadPayload) continue;
    tails.push_back({rank, total, all[rank].size() - kHeadPayload});
    total += (tails.back().bytes + 255) / 256 * 256;
  }
  if (tails.empty()) return;
  tails_.fit(total);
  for (const Tail& tail : tails) {
    if (tail.rank == rank_) std::memcpy(tails_.data() + tail.offset, own.data() + kHeadPayload, tail.bytes);
  }
  const std::uint64_t operation = begin_operation();
  launch([&](ncclComm_t handle) {
    for (const Tail& tail : tails) {
      std::byte* const data = tails_.data() + tail.offset;
      nccl::check(
          nccl_.ncclBroadcast(data, data, tail.bytes, ncclUint8, int(tail.rank), handle, own_stream()),
          "gathering");
    }
  });
  timeline_.end(operation);
  wait_until_finished(operation);
  for (const Tail& tail : tails) {
    std::memcpy(all[tail.rank].data() + kHeadPayload, tails_.data() + tail.offset, tail.bytes);
  }
}

void NcclCommunicator::start_sum(std::span<const float> own) {
  if (threads_) return threads_->start_sum(own);
  check();
  if (sums_started_ - sums_finished_ == sums_.size())
    fail(Status::internal, "two sums are under way already");
  const cuda::CurrentDevice current(ordinal_);
  Sum& sum = sums_[sums_started_ % sums_.size()];
  sum.size = own.size();
  sum.host.fit(sum.size);
  sum.device.fit(queue_, sum.size, 2 * sum.size);
  std::ranges::copy(own, sum.host.data());
  const auto copy = [&](float* to, const float* from) {
    cuda::check(cudaMemcpyAsync(to, from, own.size_bytes(), cudaMemcpyDefault, own_stream()), "summing");
  };
  sum.operation = begin_operation();
  if (!own.empty()) {
    float* const terms = sum.device.data();
    copy(terms, sum.host.data());
    launch([&](ncclComm_t handle) {
      nccl::check(nccl_.ncclAllReduce(terms, terms, sum.size, ncclFloat32, ncclSum, handle, own_stream()),
                  "summing");
    });
    copy(sum.host.data(), terms);
  }
  timeline_.end(sum.operation);
  ++sums_started_;
  use_.control_bytes += ring_sum_bytes(own.size_bytes(), ranks_);
}

std::vector<float> NcclCommunicator::finish_sum() {
  if (threads_) return threads_->finish_sum();
  check();
  if (sums_finished_ == sums_started_) fail(Status::internal, "no sum is under way");
  const cuda::CurrentDevice current(ordinal_);
  const Sum& sum = sums_[sums_finished_++ % sums_.size()];
  wait_until_finished(sum.operation);
  return {sum.host.data(), sum.host.data() + sum.size};
}

std::byte* NcclCommunicator::make_pool(std::size_t bytes) {
  check();
  const cuda::CurrentDevice current(ordinal_);
  bytes = std::max<std::size_t>(bytes, 1);
  void* memory = nullptr;
  if (nccl_.ncclMemAlloc(&memory, bytes) != ncclSuccess) {
    fail(Status::memory, "cannot allocate {} MiB of GPU memory for transfers", bytes >> 20);
  }
  Pool pool(memory, nccl_.ncclMemFree);
  pools_.push_back(std::move(pool));
  // NCCL wants buffers to be registered on all ranks or on none.
  void* const registration = session_.register_memory(memory, bytes);
  const std::vector own{std::byte{registration != nullptr}};
  const auto all = all_gather(own, Patience::limited);
  if (registration != nullptr && std::ranges::count(all, own) < std::ssize(all))
    session_.deregister(registration);
  return static_cast<std::byte*>(memory);
}

std::uint64_t NcclCommunicator::transfer(std::span<const Message> sends, std::span<const Message> receives,
                                         cudaStream_t after, bool is_counted) {
  std::size_t remaining = sends.size() + receives.size();
  const std::uint64_t operation = begin_operation(after, is_counted && remaining > 0);
  // A message's round follows from its place among those of its pair of ranks, so both ends agree on it.
  const std::size_t per_peer = std::max<std::size_t>(kGroupMessages / (ranks_ - 1), 1);
  for (std::size_t round = 0; remaining > 0; ++round) {
    launch([&](ncclComm_t handle) {
      const auto post = [&](std::span<const Message> messages, auto call) {
        std::ranges::fill(peer_counts_, 0);
        for (const Message& message : messages) {
          if (peer_counts_[message.peer]++ / per_peer != round) continue;
          nccl::check(call(message.data, message.bytes, ncclUint8, int(message.peer), handle, own_stream()),
                      "starting a transfer");
          --remaining;
        }
      };
      post(sends, nccl_.ncclSend);
      post(receives, nccl_.ncclRecv);
    });
  }
  timeline_.end(operation);
  return operation;
}

std::uint64_t NcclCommunicator::start(std::span<const Message> sends, std::span<const Message> receives,
                                      void* stream) {
  check_messages(sends, rank_, ranks_);
  check_messages(receives, rank_, ranks_);
  const cuda::CurrentDevice current(ordinal_);
  group_operations_[groups_ % group_operations_.size()] =
      transfer(sends, receives, static_cast<cudaStream_t>(stream), true);
  for (const Message& send : sends) use_.transfer_bytes += send.bytes;
  return groups_++;
}

void NcclCommunicator::await(std::uint64_t group, void* stream) {
  check();
  if (group >= groups_ || groups_ - group > group_operations_.size()) {
    fail(Status::internal, "group {} is not one of the latest {} of {}", group, group_operations_.size(),
         groups_);
  }
  const cuda::CurrentDevice current(ordinal_);
  const std::uint64_t operation = group_operations_[group % group_operations_.size()];
  if (stream != nullptr) return timeline_.make_wait(operation, static_cast<cudaStream_t>(stream));
  const Backoff clock;
  wait_until_finished(operation);
  use_.waited_seconds += clock.seconds();
}

void NcclCommunicator::fence() {
  check();
  if (threads_) threads_->fence();
}

void NcclCommunicator::abort(const Error& error) noexcept {
  const auto fail_all = [&](const Error& named) {
    if (threads_) threads_->fail_all(named);
    roll_.fail(named);
  };
  try {
    check();
    fail_all(blame::failed(roll_.name(), error));
  } catch (const Error& earlier) {
    fail_all(earlier);
  } catch (const std::exception&) {
    fail_all(error);
  }
}

void NcclCommunicator::check() const {
  if (threads_) threads_->check();
  roll_.check();
}

LinkUse NcclCommunicator::use() {
  const cuda::CurrentDevice current(ordinal_);
  if (!roll_.has_failed()) poll();
  const LinkUse timed = timeline_.use();
  return {use_.transfer_bytes, threads_ ? threads_->use().control_bytes : use_.control_bytes,
          timed.busy_seconds, timed.waited_seconds + use_.waited_seconds};
}

// Keeps the roll call informed while the rank's own thread is elsewhere.
void NcclCommunicator::follow_stream(const std::stop_token& stop) {
  try {
    cuda::check(cudaSetDevice(ordinal_), "selecting the GPU");
    while (!stop.stop_requested() && !roll_.wait_for_failure(kWatchPeriod)) poll();
  } catch (const Error& error) {
    abort(error);
  }
}

// It asks nothing of CUDA while it watches: a thread that waits for a stuck kernel may hold the driver's
// lock.
void NcclCommunicator::watch(const std::stop_token& stop) {
  while (!roll_.wait_for_failure(kWatchPeriod)) {
    if (stop.stop_requested()) return;
    try {
      session_.is_ready();
    } catch (const Error& error) {
      roll_.suspect(error);
    }
    try {
      check();
    } catch (const Error& error) {
      roll_.fail(error);
    }
  }
  try {
    roll_.check();
  } catch (const Error& error) {
    if (threads_) threads_->fail_all(error);
  }
  session_.abort();
}

}  // namespace msp::nccl

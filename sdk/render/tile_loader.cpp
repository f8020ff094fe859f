#include "render/tile_loader.h"

#include <tbb/task_arena.h>

#include "core/stage.h"
#include "scene/validity.h"

namespace msp {
namespace {

// Enough to hide a network's delay, and few enough for a server's patience.
constexpr int kLeastThreads = 4, kMostThreads = 16;

}  // namespace

TileLoader::TileLoader(const SceneSource& scene) : scene_(scene) {
  const std::size_t threads =
      std::clamp(tbb::this_task_arena::max_concurrency(), kLeastThreads, kMostThreads);
  most_held_ = 2 * threads;
  arrivals_.reserve(most_held_);
  while (threads_.size() < threads)
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
}

void TileLoader::request(std::span<const Request> requests) {
  const std::scoped_lock lock(mutex_);
  queue_.clear();
  std::ranges::copy_if(requests, std::back_inserter(queue_), [&](const Request& request) {
    return !started_.contains({request.node, request.part});
  });
  if (!queue_.empty()) has_work_.notify_all();
}

std::vector<TileLoader::Arrival> TileLoader::take(bool waits) {
  std::unique_lock lock(mutex_);
  if (waits)
    has_arrivals_.wait(lock, [&] { return !arrivals_.empty() || (queue_.empty() && started_.empty()); });
  std::vector<Arrival> taken(std::make_move_iterator(arrivals_.begin()),
                             std::make_move_iterator(arrivals_.end()));
  arrivals_.clear();
  for (const Arrival& arrival : taken) started_.erase({arrival.request.node, arrival.request.part});
  if (!taken.empty()) has_work_.notify_all();
  return taken;
}

void TileLoader::serve(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_work = [&] { return !queue_.empty() && started_.size() < most_held_; };
  while (has_work_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    Arrival arrival{queue_.front()};
    queue_.pop_front();
    try {
      started_.insert({arrival.request.node, arrival.request.part});
      lock.unlock();
      read(arrival);
    } catch (...) {
      arrival.failure = std::current_exception();
    }
    if (!lock.owns_lock()) lock.lock();
    arrivals_.push_back(std::move(arrival));
    has_arrivals_.notify_one();
  }
}

void TileLoader::read(Arrival& arrival) const {
  const Stage stage("reading a tile", Stage::Kind::piece);
  const auto& [node, part, id] = arrival.request;
  if (part == Part::children) {
    arrival.children = scene_.branches(id);
  } else {
    arrival.pages = scene_.read_branch(id.value_or(BranchId{}));
    check_page_count(arrival.pages.size());
  }
}

}  // namespace msp

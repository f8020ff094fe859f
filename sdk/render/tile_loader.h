#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <set>
#include <thread>

#include "render/detail_tree.h"

namespace msp {

// Reads parts of a scene on threads of its own, since they may wait long for a network. Only a few results
// are ever held. Use it from one thread.
class TileLoader {
 public:
  enum class Part : std::uint8_t { children, splats };
  struct Request {
    NodeId node = 0;
    Part part = Part::splats;
    std::optional<BranchId> id;
  };
  struct Arrival {
    Request request;
    std::vector<Branch> children;
    std::vector<Page> pages;
    std::exception_ptr failure;
  };

  explicit TileLoader(const SceneSource& scene);

  // Replaces the requests that have not been started. The first goes first. One that has been started and
  // not yet taken is not repeated.
  void request(std::span<const Request> requests);
  // What has arrived. With `waits`, that is nothing only if nothing is on its way.
  std::vector<Arrival> take(bool waits);

 private:
  void serve(const std::stop_token& stop);
  void read(Arrival& arrival) const;

  const SceneSource& scene_;
  std::size_t most_held_;
  std::mutex mutex_;
  std::condition_variable_any has_work_, has_arrivals_;
  std::deque<Request> queue_;
  std::set<std::pair<NodeId, Part>> started_;
  std::vector<Arrival> arrivals_;
  std::vector<std::jthread> threads_;  // Last, so that they stop first. Each finishes the read that it is in.
};

}  // namespace msp

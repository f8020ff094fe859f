#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "commands.h"
#include "console.h"
#include "page_files.h"

namespace httplib {
class Server;
struct Request;
struct Response;
}  // namespace httplib

namespace scenetool {

// Serves the viewer's page, view.json and the published scene, and nothing else, from threads of its own.
class ViewServer {
 public:
  // Takes the port, so that a bad one fails before any long work. Requests wait until start().
  explicit ViewServer(Serving serving);
  ~ViewServer();
  ViewServer(const ViewServer&) = delete;
  ViewServer& operator=(const ViewServer&) = delete;

  // Serves `file` as `name`, and `view` as view.json. The scene before it stays, for pages still reading
  // that. Returns the file of the one before that, which is no longer served.
  std::optional<std::filesystem::path> publish(std::string view, std::string name,
                                               std::filesystem::path file);
  // Prints the address, and opens a browser there unless told not to.
  void start(Console& console);

  const std::string& address() const { return address_; }
  std::uint64_t scene_bytes_served() const { return scene_bytes_served_; }
  // Whether a page has asked for a newer scene since the last was published.
  bool newer_scene_wanted() const { return newer_scene_wanted_; }
  // Whether a page is open, or a browser that start() opened may yet bring one.
  bool watched() const;

 private:
  struct Published {
    std::string name;
    std::filesystem::path file;
  };

  bool is_our_name(const std::string& host_header) const;
  void answer(const httplib::Request& request, httplib::Response& response);

  const Serving serving_;
  const std::vector<PageFile> page_ = page_files();
  std::unique_ptr<httplib::Server> server_;
  std::string address_;
  std::thread listener_;
  std::atomic<bool> listener_ended_ = false, newer_scene_wanted_ = false;
  std::atomic<std::uint64_t> scene_bytes_served_ = 0;

  mutable std::mutex mutex_;
  std::string view_;
  std::deque<Published> scenes_;
  std::chrono::steady_clock::time_point watched_until_;
};

}  // namespace scenetool

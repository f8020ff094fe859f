#include "view_server.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <httplib.h>
#include <strings.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>

#include "browser.h"

namespace scenetool {
namespace {

using Clock = std::chrono::steady_clock;
using httplib::Request;
using httplib::Response;

// The same port each time lets a link to a viewpoint outlive the server.
constexpr int kUsualPort = 8737;
// A browser keeps six connections open, and each holds a thread.
constexpr std::size_t kThreads = 32;
constexpr std::size_t kBlockBytes = 256 << 10;
// A page asks for view.json again and again, but browsers wake a hidden one only once a minute. One that says
// it is leaving may be reloading.
constexpr std::chrono::seconds kSilentPage{75}, kLeavingPage{3}, kStartingBrowser{15};

void refuse(const Request& request, Response& response, int status, const std::string& reason) {
  const_cast<Request&>(request).ranges.clear();
  response.status = status;
  response.set_content(reason + '\n', "text/plain; charset=utf-8");
}

// httplib would read the request's body as the next request, which could then name any host. A provider that
// fails, once it has written all, is the one way to make it hang up.
void refuse_and_hang_up(const Request& request, Response& response, int status, const std::string& reason) {
  const_cast<Request&>(request).ranges.clear();
  response.status = status;
  response.set_header("Connection", "close");
  response.set_content_provider(reason.size() + 1, "text/plain; charset=utf-8",
                                [text = reason + '\n'](std::size_t, std::size_t, httplib::DataSink& sink) {
                                  sink.write(text.data(), text.size());
                                  return false;
                                });
}

// httplib sends whatever ranges the request holds, even past the end, so they are settled here first. Several
// ranges, or one of another version, get the whole.
void send(const Request& request, Response& response, std::size_t size, const char* media_type,
          httplib::ContentProvider provider) {
  httplib::Ranges& ranges = const_cast<Request&>(request).ranges;
  if (ranges.size() > 1 || (request.has_header("If-Range") &&
                            request.get_header_value("If-Range") != response.get_header_value("ETag")))
    ranges.clear();
  for (auto& [first, last] : ranges) {
    const auto end = ssize_t(size);
    if (first < 0) first = std::max<ssize_t>(0, end - std::exchange(last, -1));
    last = last < 0 ? end - 1 : std::min(last, end - 1);
    if (first > last) {
      response.set_header("Content-Range", fmt::format("bytes */{}", size));
      return refuse(request, response, 416, "The range lies outside the file.");
    }
  }
  response.set_header("Accept-Ranges", "bytes");
  if (size != 0) response.set_content_provider(size, media_type, std::move(provider));
}

// The file is opened for each request, so one that has been replaced shows in the ETag.
void send_file(const Request& request, Response& response, const std::filesystem::path& path,
               std::atomic<std::uint64_t>& bytes_sent) {
  std::FILE* opened = std::fopen(path.c_str(), "rbe");
  if (opened == nullptr) return refuse(request, response, 404, "The scene's file is gone.");
  const std::shared_ptr<std::FILE> file(opened, [](std::FILE* stream) { std::fclose(stream); });
  struct stat status{};
  if (fstat(fileno(opened), &status) != 0) return refuse(request, response, 500, "The scene cannot be read.");
  response.set_header("ETag", fmt::format("\"{:x}-{:x}-{:x}.{:x}\"", status.st_ino, status.st_size,
                                          status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
  send(request, response, status.st_size, "application/octet-stream",
       [file, &bytes_sent](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
         std::vector<char> block(std::min(length, kBlockBytes));
         const ssize_t count = pread(fileno(file.get()), block.data(), block.size(), off_t(offset));
         if (count <= 0) return false;
         bytes_sent += count;
         return sink.write(block.data(), count);
       });
}

// Returns the port, or a negative number.
int bind_port(httplib::Server& server, const Serving& serving) {
  const int port = int(serving.port.value_or(kUsualPort));
  if (port != 0 && server.bind_to_port(serving.host, port)) return port;
  return port == 0 || !serving.port ? server.bind_to_any_port(serving.host) : -1;
}

std::string host_in_address(const std::string& host) {
  if (host == "0.0.0.0" || host == "::") return "localhost";
  return host.find(':') == std::string::npos ? host : '[' + host + ']';
}

}  // namespace

ViewServer::ViewServer(Serving serving)
    : serving_(std::move(serving)), server_(std::make_unique<httplib::Server>()) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // In place of SO_REUSEPORT, with which two servers would share a port without a word.
  server_->set_socket_options([](socket_t socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server_->set_tcp_nodelay(true);
  server_->set_keep_alive_max_count(10'000);
  server_->set_keep_alive_timeout(1);  // Stopping waits this long for idle connections.
  server_->set_default_headers({{"Cache-Control", "no-store"},
                                {"X-Content-Type-Options", "nosniff"},
                                {"Cross-Origin-Resource-Policy", "same-origin"}});
  server_->set_pre_routing_handler([this](const Request& request, Response& response) {
    answer(request, response);
    return httplib::Server::HandlerResponse::Handled;
  });
  const int port = bind_port(*server_, serving_);
  if (port < 0) {
    throw metrosplat::Error(
        MSP_ERROR_IO,
        fmt::format("cannot listen on port {} of {}: the port is taken or reserved, or the address "
                    "is not this machine's",
                    serving_.port.value_or(kUsualPort), serving_.host));
  }
  address_ = fmt::format("http://{}:{}/", host_in_address(serving_.host), port);
}

ViewServer::~ViewServer() {
  if (!listener_.joinable()) return;
  // A server that has yet to start would not notice being stopped.
  while (!server_->is_running() && !listener_ended_) std::this_thread::yield();
  server_->stop();
  listener_.join();
}

std::optional<std::filesystem::path> ViewServer::publish(std::string view, std::string name,
                                                         std::filesystem::path file) {
  const std::lock_guard lock(mutex_);
  view_ = std::move(view);
  newer_scene_wanted_ = false;
  scenes_.push_back({std::move(name), std::move(file)});
  if (scenes_.size() <= 2) return {};
  std::filesystem::path dropped = std::move(scenes_.front().file);
  scenes_.pop_front();
  return dropped;
}

void ViewServer::start(Console& console) {
  listener_ = std::thread([this] {
    server_->listen_after_bind();
    listener_ended_ = true;
  });
  console.info("viewing at " + address_);
  if (serving_.no_open) return;
  if (!open_browser(address_))
    return console.info("xdg-open is not installed, so open that address yourself");
  const std::lock_guard lock(mutex_);
  watched_until_ = std::max(watched_until_, Clock::now() + kStartingBrowser);
}

bool ViewServer::watched() const {
  const std::lock_guard lock(mutex_);
  return Clock::now() < watched_until_;
}

// Another site could point a name of its own at this machine, and so read the scene. It cannot do that with
// these. The port is not checked, since a tunnel changes it.
bool ViewServer::is_our_name(const std::string& host_header) const {
  const bool bracketed = host_header.starts_with('[');
  const std::string name = bracketed ? host_header.substr(1, host_header.find(']') - 1)
                                     : host_header.substr(0, host_header.find(':'));
  in6_addr number{};
  if (inet_pton(bracketed ? AF_INET6 : AF_INET, name.c_str(), &number) == 1) return true;
  std::array<char, HOST_NAME_MAX + 1> machine{};
  gethostname(machine.data(), HOST_NAME_MAX);
  const auto is = [&](const char* ours) { return strcasecmp(name.c_str(), ours) == 0; };
  return is("localhost") || is(serving_.host.c_str()) || is(machine.data());
}

void ViewServer::answer(const Request& request, Response& response) {
  if (!is_our_name(request.get_header_value("Host")))
    return refuse_and_hang_up(request, response, 403,
                              "Use this machine's address, or give its name as --host.");
  if (request.method != "GET" && request.method != "HEAD") {
    response.set_header("Allow", "GET, HEAD");
    return refuse_and_hang_up(request, response, 405, "This server only serves.");
  }
  const auto asks_for = [&](const std::string& name) {
    return (request.path == "/" ? "/index.html" : request.path) == '/' + name;
  };
  for (const PageFile& file : page_) {
    if (!asks_for(file.name)) continue;
    return send(request, response, file.bytes.size(), file.media_type,
                [bytes = file.bytes](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
                  return sink.write(bytes.data() + offset, length);
                });
  }
  const std::lock_guard lock(mutex_);
  if (asks_for("view.json")) {
    watched_until_ = Clock::now() + (request.has_param("leaving") ? kLeavingPage : kSilentPage);
    if (request.has_param("newer")) newer_scene_wanted_ = true;
    const_cast<Request&>(request).ranges.clear();
    // Until training publishes its first scene.
    return response.set_content(view_.empty() ? R"({"training":{"step":0,"steps":0}})" : view_,
                                "application/json");
  }
  for (const Published& scene : scenes_) {
    if (asks_for(scene.name)) return send_file(request, response, scene.file, scene_bytes_served_);
  }
  refuse(request, response, 404, "There is no such file.");
}

}  // namespace scenetool

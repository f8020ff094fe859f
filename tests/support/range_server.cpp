#include "support/range_server.h"

#include <httplib.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace msp::test {

struct RangeServer::State {
  httplib::Server server;
  std::thread listener;
  int port = 0;
  std::atomic<std::size_t> bytes_sent = 0;

  std::mutex mutex;  // For all below.
  std::condition_variable fault_changed;
  std::shared_ptr<const std::string> file;
  Validator validator = Validator::etag;
  int version = 0;
  Fault fault = Fault::none;
  int faults_left = 0, requests = 0;
  std::set<int> client_ports;
  std::string last_path;
  httplib::Headers last_headers;

  void answer(const httplib::Request& request, httplib::Response& response) {
    std::unique_lock lock(mutex);
    ++requests;
    client_ports.insert(request.remote_port);
    last_path = request.path;
    last_headers = request.headers;
    const Fault now = faults_left-- > 0 ? fault : Fault::none;
    // Or else the library would cut the range out of the reply a second time.
    const httplib::Ranges ranges = std::exchange(const_cast<httplib::Request&>(request).ranges, {});
    if (now == Fault::stalls)
      fault_changed.wait_for(lock, std::chrono::seconds(3), [&] { return fault != Fault::stalls; });
    if (now == Fault::is_busy) {
      response.status = 503;
      return;
    }
    if (validator == Validator::etag) response.set_header("ETag", "\"v" + std::to_string(version) + "\"");
    if (validator == Validator::last_modified)
      response.set_header("Last-Modified", "Mon, 01 Jan 2024 00:00:" + std::to_string(10 + version) + " GMT");
    if (now == Fault::encodes) response.set_header("Content-Encoding", "gzip");
    if (ranges.empty() || now == Fault::ignores_ranges) {
      send(response, 0, file->size(), now);
      return;
    }
    const std::size_t shift = now == Fault::shifts_range ? 1 : 0, first = ranges[0].first + shift;
    const std::size_t end = std::min(ranges[0].second + 1 + shift, file->size());
    response.status = first < end ? 206 : 416;
    const std::string range = first < end ? std::to_string(first) + "-" + std::to_string(end - 1) : "*";
    response.set_header("Content-Range", "bytes " + range + "/" + std::to_string(file->size()));
    if (first < end)
      send(response, first, end - first + int(now == Fault::overruns) - int(now == Fault::falls_short), now);
  }

  void send(httplib::Response& response, std::size_t first, std::size_t length, Fault now) {
    constexpr std::size_t kPieceBytes = 1 << 16;
    const std::size_t end = now == Fault::drops ? length / 2 : length;
    response.set_content_provider(
        length, "application/octet-stream",
        [=, this, bytes = file](std::size_t at, std::size_t, httplib::DataSink& sink) {
          const std::size_t size = std::min(kPieceBytes, end - at);
          bytes_sent += size;
          return size > 0 && sink.write(bytes->data() + first + at, size);
        });
  }
};

RangeServer::RangeServer(std::string bytes, Validator validator) : state_(std::make_unique<State>()) {
  ::setenv("no_proxy", "127.0.0.1", 1);
  state_->file = std::make_shared<const std::string>(std::move(bytes));
  state_->validator = validator;
  httplib::Server& server = state_->server;
  // An open connection holds a thread.
  server.new_task_queue = [] { return new httplib::ThreadPool(32); };
  server.set_keep_alive_max_count(SIZE_MAX).set_tcp_nodelay(true);
  server.Get(R"(.*\.mscene)",
             [this](const auto& request, auto& response) { state_->answer(request, response); });
  server.Get("/redirect", [](const httplib::Request& request, httplib::Response& response) {
    response.set_redirect(request.get_param_value("to"));
  });
  state_->port = server.bind_to_any_port("127.0.0.1");
  if (state_->port < 0) throw std::runtime_error("the test server found no port");
  state_->listener = std::thread([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::yield();
}

RangeServer::~RangeServer() {
  set_fault(Fault::none);
  state_->server.stop();
  state_->listener.join();
}

std::string RangeServer::url(const std::string& path) const {
  return "http://127.0.0.1:" + std::to_string(state_->port) + path;
}

void RangeServer::replace(std::string bytes) {
  const std::scoped_lock lock(state_->mutex);
  state_->file = std::make_shared<const std::string>(std::move(bytes));
  ++state_->version;
}

void RangeServer::set_fault(Fault fault, int requests) {
  const std::scoped_lock lock(state_->mutex);
  state_->fault = fault;
  state_->faults_left = requests;
  state_->fault_changed.notify_all();
}

int RangeServer::requests() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->requests;
}

int RangeServer::connections() const {
  const std::scoped_lock lock(state_->mutex);
  return int(state_->client_ports.size());
}

std::size_t RangeServer::bytes_sent() const { return state_->bytes_sent; }

std::string RangeServer::last_path() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->last_path;
}

std::string RangeServer::last_header(const std::string& name) const {
  const std::scoped_lock lock(state_->mutex);
  const auto found = state_->last_headers.find(name);
  return found == state_->last_headers.end() ? "" : found->second;
}

}  // namespace msp::test

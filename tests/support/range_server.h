// Link msp_test_server.
#pragma once

#include <climits>
#include <cstddef>
#include <memory>
#include <string>

namespace msp::test {

// A web server on the loopback address with one file, which it can be told to serve badly. Thread-safe.
class RangeServer {
 public:
  enum class Fault {
    none,
    ignores_ranges,  // Sends the whole file.
    shifts_range,    // Sends, and says that it sends, the range one byte on.
    overruns,        // Sends a byte more than its Content-Range says.
    falls_short,     // Sends a byte less.
    encodes,         // Claims gzip.
    drops,           // Closes the connection half way through the body.
    stalls,          // Says nothing until the fault is changed, or for three seconds.
    is_busy,         // 503.
  };
  // How a reply tells one version of the file from the next.
  enum class Validator { etag, last_modified, none };

  explicit RangeServer(std::string bytes, Validator validator = Validator::etag);
  ~RangeServer();
  RangeServer(const RangeServer&) = delete;
  RangeServer& operator=(const RangeServer&) = delete;

  // Every path that ends in .mscene gives the file, /redirect?to=ADDRESS leads there, and the rest give 404.
  std::string url(const std::string& path = "/scene.mscene") const;

  void replace(std::string bytes);
  // For the next so many requests for the file.
  void set_fault(Fault fault, int requests = INT_MAX);

  // Counts of those for the file.
  int requests() const;
  int connections() const;
  std::size_t bytes_sent() const;
  // Of the latest request for the file.
  std::string last_path() const;
  std::string last_header(const std::string& name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace msp::test

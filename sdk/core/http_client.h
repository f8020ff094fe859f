// Single requests for a range of bytes, on libcurl.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace msp {

// Of the last reply, after redirects. Those that it lacks are empty.
struct HttpHeaders {
  long status = 0;
  std::string content_range, content_length, content_encoding, etag, last_modified;
};

// A failure that may pass.
struct HttpSetback {
  std::string cause;
};

// Thread-safe. Connections stay open for later requests.
class HttpClient {
 public:
  // Sees the headers before any of the body is kept, and gives the place that the body must fill. If it
  // throws, the transfer stops.
  using Receiver = std::function<std::span<std::byte>(const HttpHeaders& headers)>;

  // `patience` is how long a server may stay silent.
  HttpClient(const std::string& url, std::chrono::seconds patience);

  // The address without its user and password.
  const std::string& name() const { return name_; }

  // Asks for `length` bytes, which are some. Lasting failures throw Status::io.
  std::optional<HttpSetback> get(std::uint64_t offset, std::uint64_t length, const Receiver& receive) const;

 private:
  // libcurl's cache of connections, names and TLS sessions, which serves one request at a time.
  using Cache = std::shared_ptr<void>;

  Cache take_cache() const;

  std::string url_, name_;
  std::chrono::seconds patience_;
  mutable std::mutex mutex_;
  mutable std::vector<Cache> idle_;
};

}  // namespace msp

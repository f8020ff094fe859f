#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "core/byte_source.h"

namespace msp {

struct HttpOptions {
  std::chrono::seconds patience{15};  // How long a server may stay silent.
  int attempts = 4;                   // At a request that is dropped, times out or meets a busy server.
  std::chrono::milliseconds first_pause{100};  // Between attempts. It doubles each time.
};

// Whether it begins with http:// or https://, in either case.
bool is_http_address(std::string_view text);

// A file on a web server, read by range requests. Opening takes one request, for the first 16 KiB, which are
// kept. Failures are Status::io and name the address, without its user and password. Among them are a server
// that ignores ranges or compresses its replies, and a file that has changed since it was opened.
std::shared_ptr<const ByteSource> open_http(const std::string& url, const HttpOptions& options = {});

}  // namespace msp

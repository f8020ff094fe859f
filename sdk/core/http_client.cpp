#include "core/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/late_library.h"

#define MSP_CURL(name) MSP_LATE(MSP_CURL_SONAME, name)

namespace msp {
namespace {

constexpr long kMostRedirects = 10;
constexpr std::array kPassingFaults{CURLE_COULDNT_CONNECT, CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE,
                                    CURLE_GOT_NOTHING,     CURLE_SEND_ERROR,         CURLE_RECV_ERROR,
                                    CURLE_HTTP2,           CURLE_HTTP2_STREAM,       CURLE_SSL_CONNECT_ERROR};

// A timeout, too many requests, or a fault of the server.
bool may_pass(long status) { return status == 408 || status == 429 || status >= 500; }

template <class Value>
void set(CURL* handle, CURLoption option, Value value) {
  const CURLcode code = MSP_CURL(curl_easy_setopt)(handle, option, value);
  if (code != CURLE_OK)
    fail(Status::unsupported, "libcurl refuses option {}: {}", int(option),
         MSP_CURL(curl_easy_strerror)(code));
}

std::string text_of(CURLU* url) {
  char* text = nullptr;
  if (MSP_CURL(curl_url_get)(url, CURLUPART_URL, &text, 0) != CURLUE_OK) throw std::bad_alloc();
  return std::unique_ptr<char, decltype(&curl_free)>(text, MSP_CURL(curl_free)).get();
}

HttpHeaders headers_of(CURL* handle) {
  const auto header = [&](const char* name) -> std::string {
    curl_header* found = nullptr;
    return MSP_CURL(curl_easy_header)(handle, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                              : "";
  };
  long status = 0;
  MSP_CURL(curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &status);
  return {status,         header("Content-Range"), header("Content-Length"), header("Content-Encoding"),
          header("ETag"), header("Last-Modified")};
}

struct Transfer {
  CURL* handle;
  const std::string& name;
  const HttpClient::Receiver& receive;
  std::optional<std::span<std::byte>> unfilled;
  std::optional<HttpSetback> setback;
  std::exception_ptr failure;  // Which must not unwind through libcurl.

  // False to stop.
  bool take(const char* data, std::size_t size) noexcept {
    try {
      if (!unfilled) {
        const HttpHeaders headers = headers_of(handle);
        if (may_pass(headers.status)) {
          setback = {fmt::format("the server answers with HTTP status {}", headers.status)};
          return false;
        }
        unfilled = receive(headers);
      }
      if (size > unfilled->size()) fail(Status::io, "{}: the server sent more bytes than it said", name);
      if (size > 0) std::memcpy(unfilled->data(), data, size);
      unfilled = unfilled->subspan(size);
      return true;
    } catch (...) {
      failure = std::current_exception();
      return false;
    }
  }

  static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* transfer) {
    return static_cast<Transfer*>(transfer)->take(data, size) ? size : CURL_WRITEFUNC_ERROR;
  }
};

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

// Each request gets its own. In a used one, libcurl 7.88 reads freed memory if the first header is indented.
Handle new_handle(const std::string& url, std::chrono::seconds patience, CURLSH* cache) {
  Handle handle(MSP_CURL(curl_easy_init)(), MSP_CURL(curl_easy_cleanup));
  if (!handle) throw std::bad_alloc();
  CURL* curl = handle.get();
  set(curl, CURLOPT_SHARE, cache);
  set(curl, CURLOPT_URL, url.c_str());
  set(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  set(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
  set(curl, CURLOPT_FOLLOWLOCATION, 1L);
  set(curl, CURLOPT_MAXREDIRS, kMostRedirects);
  set(curl, CURLOPT_USERAGENT, "metrosplat");
  set(curl, CURLOPT_ACCEPT_ENCODING, "identity");
  set(curl, CURLOPT_HTTP_CONTENT_DECODING, 0L);
  set(curl, CURLOPT_NOSIGNAL, 1L);
  set(curl, CURLOPT_CONNECTTIMEOUT, long(patience.count()));
  set(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(curl, CURLOPT_LOW_SPEED_TIME, long(patience.count()));
  set(curl, CURLOPT_WRITEFUNCTION, &Transfer::on_body);
  return handle;
}

}  // namespace

HttpClient::HttpClient(const std::string& url, std::chrono::seconds patience) : patience_(patience) {
  static const CURLcode started = MSP_CURL(curl_global_init)(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK)
    fail(Status::io, "libcurl did not start: {}", MSP_CURL(curl_easy_strerror)(started));
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(MSP_CURL(curl_url)(),
                                                                  MSP_CURL(curl_url_cleanup));
  if (!parts) throw std::bad_alloc();
  const auto set_part = MSP_CURL(curl_url_set);
  const CURLUcode code =
      set_part(parts.get(), CURLUPART_URL, url.c_str(), CURLU_URLENCODE | CURLU_ALLOW_SPACE);
  if (code != CURLUE_OK) {
    // Any password comes before the last @.
    fail(Status::io, "{}: not a valid address: {}", url.substr(url.rfind('@') + 1),
         MSP_CURL(curl_url_strerror)(code));
  }
  url_ = text_of(parts.get());
  set_part(parts.get(), CURLUPART_USER, nullptr, 0);
  set_part(parts.get(), CURLUPART_PASSWORD, nullptr, 0);
  name_ = text_of(parts.get());
}

HttpClient::Cache HttpClient::take_cache() const {
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    Cache cache = std::move(idle_.back());
    idle_.pop_back();
    return cache;
  }
  const auto share = MSP_CURL(curl_share_setopt);
  std::unique_ptr<CURLSH, decltype(&curl_share_cleanup)> cache(MSP_CURL(curl_share_init)(),
                                                               MSP_CURL(curl_share_cleanup));
  if (!cache) throw std::bad_alloc();
  for (const curl_lock_data kept : {CURL_LOCK_DATA_CONNECT, CURL_LOCK_DATA_DNS, CURL_LOCK_DATA_SSL_SESSION}) {
    if (share(cache.get(), CURLSHOPT_SHARE, kept) == CURLSHE_NOMEM) throw std::bad_alloc();
  }
  return cache;
}

std::optional<HttpSetback> HttpClient::get(std::uint64_t offset, std::uint64_t length,
                                           const Receiver& receive) const {
  Cache cache = take_cache();
  Handle handle = new_handle(url_, patience_, cache.get());
  Transfer transfer{handle.get(), name_, receive};
  set(handle.get(), CURLOPT_RANGE, fmt::format("{}-{}", offset, offset + length - 1).c_str());
  set(handle.get(), CURLOPT_WRITEDATA, &transfer);
  const CURLcode code = MSP_CURL(curl_easy_perform)(handle.get());
  // A reply with no body has not been looked at yet.
  if (code == CURLE_OK) transfer.take(nullptr, 0);
  handle.reset();  // It must let go of the cache before another thread takes that.
  {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(cache));
  }
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (transfer.setback) return transfer.setback;
  if (code == CURLE_UNSUPPORTED_PROTOCOL)
    fail(Status::io, "{}: it does not lead to an http or https server", name_);
  if (code != CURLE_OK) {
    const char* cause = MSP_CURL(curl_easy_strerror)(code);
    if (std::ranges::count(kPassingFaults, code) == 0) fail(Status::io, "{}: {}", name_, cause);
    return HttpSetback{fmt::format("the connection failed: {}", cause)};
  }
  if (!transfer.unfilled->empty()) return HttpSetback{"the connection failed: the reply was cut short"};
  return std::nullopt;
}

}  // namespace msp

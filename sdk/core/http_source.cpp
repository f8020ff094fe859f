#include "core/http_source.h"

#include <algorithm>
#include <charconv>
#include <thread>

#include "core/error.h"
#include "core/http_client.h"
#include "core/text.h"

namespace msp {
namespace {

constexpr std::uint64_t kHeadBytes = 16384;
constexpr long kWholeFile = 200, kPartOfFile = 206, kRangePastEnd = 416;

std::optional<std::uint64_t> number_in(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Checks that a reply holds as much of the range as the file does, and returns the file's size.
std::uint64_t checked_size(const HttpHeaders& reply, const std::string& name, std::uint64_t offset,
                           std::uint64_t length) {
  if (reply.status != kWholeFile && reply.status != kPartOfFile) {
    fail(Status::io, "{}: the server answers with HTTP status {}{}", name, reply.status,
         reply.status == 404 ? " (not found)"
                             : (reply.status == 401 || reply.status == 403 ? " (no access)" : ""));
  }
  if (!reply.content_encoding.empty() && lower_case(reply.content_encoding) != "identity") {
    fail(Status::io, "{}: the server sends it with the content encoding \"{}\"; serve it uncompressed", name,
         printable(reply.content_encoding));
  }
  if (reply.status == kWholeFile) {
    const auto size = number_in(reply.content_length);
    if (offset > 0 || !size || *size > length)
      fail(Status::io, "{}: the server ignores range requests; use another, or download the file", name);
    return *size;
  }
  const std::string range = lower_case(reply.content_range);
  const auto size = number_in(std::string_view(range).substr(range.rfind('/') + 1));
  if (!size || *size <= offset ||
      range != fmt::format("bytes {}-{}/{}", offset, std::min(offset + length, *size) - 1, *size)) {
    fail(Status::io, "{}: the server answers a request for bytes {}-{} with the Content-Range \"{}\"", name,
         offset, offset + length - 1, printable(reply.content_range));
  }
  return *size;
}

// A cache on the way may mark a tag as weak.
std::string_view strong(std::string_view etag) { return etag.substr(etag.starts_with("W/") ? 2 : 0); }

bool is_another_version(const HttpHeaders& a, const HttpHeaders& b) {
  // Copies on several servers share a tag more often than a time.
  if (!a.etag.empty() && !b.etag.empty()) return strong(a.etag) != strong(b.etag);
  return !a.last_modified.empty() && !b.last_modified.empty() && a.last_modified != b.last_modified;
}

void get_with_retries(const HttpClient& client, const HttpOptions& options, std::uint64_t offset,
                      std::uint64_t length, const HttpClient::Receiver& receive) {
  auto pause = options.first_pause;
  for (int attempt = 1; const auto setback = client.get(offset, length, receive); ++attempt, pause *= 2) {
    if (attempt >= options.attempts)
      fail(Status::io, "{}: {}; gave up after {} attempts", client.name(), setback->cause, attempt);
    std::this_thread::sleep_for(pause);
  }
}

// What the first request finds.
struct Opening {
  HttpHeaders headers;
  std::uint64_t size = 0;
  std::vector<std::byte> head;
};

class HttpSource final : public ByteSource {
 public:
  HttpSource(std::unique_ptr<HttpClient> client, const HttpOptions& options, Opening opening)
      : ByteSource(client->name(), opening.size),
        client_(std::move(client)),
        options_(options),
        opening_(std::move(opening)) {}

 private:
  void fetch(std::uint64_t offset, std::span<std::byte> bytes) const override {
    if (offset < opening_.head.size()) {
      const std::size_t known = std::min(bytes.size(), opening_.head.size() - offset);
      std::ranges::copy(std::span(opening_.head).subspan(offset, known), bytes.begin());
      offset += known;
      bytes = bytes.subspan(known);
    }
    if (bytes.empty()) return;
    get_with_retries(*client_, options_, offset, bytes.size(), [&](const HttpHeaders& reply) {
      const bool is_file = reply.status == kWholeFile || reply.status == kPartOfFile;
      if (reply.status == kRangePastEnd || (is_file && is_another_version(reply, opening_.headers)) ||
          checked_size(reply, name(), offset, bytes.size()) != size()) {
        fail(Status::io, "{}: the file has changed on the server since it was opened", name());
      }
      return bytes;
    });
  }

  std::unique_ptr<HttpClient> client_;
  HttpOptions options_;
  Opening opening_;
};

}  // namespace

bool is_http_address(std::string_view text) {
  const std::string lower = lower_case(text);
  return lower.starts_with("http://") || lower.starts_with("https://");
}

std::shared_ptr<const ByteSource> open_http(const std::string& url, const HttpOptions& options) {
  auto client = std::make_unique<HttpClient>(url, options.patience);
  Opening opening;
  get_with_retries(*client, options, 0, kHeadBytes, [&](const HttpHeaders& reply) {
    if (reply.status == kRangePastEnd) fail(Status::io, "{}: the file is empty", client->name());
    opening.headers = reply;
    opening.size = checked_size(reply, client->name(), 0, kHeadBytes);
    opening.head.resize(std::min(opening.size, kHeadBytes));
    return std::span(opening.head);
  });
  return std::make_shared<HttpSource>(std::move(client), options, std::move(opening));
}

}  // namespace msp

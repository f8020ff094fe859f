#include "interchange/gltf/uri.h"

#include <array>
#include <charconv>

#include "core/error.h"
#include "core/text.h"

namespace msp::gltf {
namespace {

constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view kAlphanumeric = kBase64.substr(0, 62);

std::vector<std::byte> from_base64(std::string_view text) {
  std::array<int, 256> values{};
  values.fill(-1);
  for (std::size_t value = 0; value < kBase64.size(); ++value)
    values[std::uint8_t(kBase64[value])] = int(value);
  std::vector<std::byte> bytes;
  bytes.reserve(text.size() * 3 / 4);
  std::uint32_t pending = 0, bits = 0;
  for (const unsigned char digit : text.substr(0, text.find('='))) {
    if (values[digit] < 0) fail(Status::corrupt, "its embedded buffer is not in base 64");
    pending = pending << 6 | values[digit];
    bits += 6;
    if (bits >= 8) bytes.push_back(std::byte(pending >> (bits -= 8)));
  }
  return bytes;
}

// A percent sign without two hexadecimal digits stands for itself, as some writers leave names unescaped.
std::string unescaped(std::string_view uri) {
  std::string name;
  for (; !uri.empty(); uri.remove_prefix(1)) {
    auto code = std::uint8_t(uri[0]);
    if (std::uint8_t escaped = 0; code == '%' && uri.size() > 2 &&
                                  std::from_chars(&uri[1], &uri[2] + 1, escaped, 16).ptr == &uri[2] + 1) {
      code = escaped;
      uri.remove_prefix(2);
    }
    name += char(code);
  }
  return name;
}

}  // namespace

std::string uri_of(std::string_view file_name) {
  std::string uri;
  for (const char c : file_name) {
    const bool is_plain = kAlphanumeric.find(c) != std::string_view::npos || c == '-' || c == '.' || c == '_';
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", std::uint8_t(c));
  }
  return uri;
}

std::shared_ptr<const ByteSource> open_uri(std::string_view uri, const Input& input) {
  if (lower_case(uri.substr(0, 5)) == "data:")
    return std::make_shared<MemorySource>(input.bytes->name(), from_base64(uri.substr(uri.find(',') + 1)));
  if (uri.find("://") != std::string_view::npos)
    fail(Status::unsupported, "its buffer is at \"{}\", and must be a file in its folder", printable(uri));
  return input.open_beside(unescaped(uri));
}

}  // namespace msp::gltf

#include "interchange/ply/header.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"

namespace msp::ply {
namespace {

constexpr std::uint64_t kMaxHeaderBytes = 1 << 20;

struct TypeFacts {
  std::string_view name, sized_name;
  std::size_t size;
};
// In the order of Type.
constexpr std::array<TypeFacts, 10> kTypes{{{"char", "int8", 1},
                                            {"uchar", "uint8", 1},
                                            {"short", "int16", 2},
                                            {"ushort", "uint16", 2},
                                            {"int", "int32", 4},
                                            {"uint", "uint32", 4},
                                            {"int64", "int64", 8},
                                            {"uint64", "uint64", 8},
                                            {"float", "float32", 4},
                                            {"double", "float64", 8}}};

using Words = std::vector<std::string>;

bool is_comment(const Words& words) {
  return !words.empty() && (words[0] == "comment" || words[0] == "obj_info");
}

Words next_words(Cursor& cursor) {
  Words words;
  for (const std::string_view word : cursor.next_words())
    words.push_back(is_comment(words) ? std::string(word) : lower_case(word));
  return words;
}

std::string joined(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) text += text.empty() ? word : " " + word;
  return text;
}

std::optional<Type> parse_type(std::string_view name) {
  for (std::size_t index = 0; index < kTypes.size(); ++index) {
    if (name == kTypes[index].name || name == kTypes[index].sized_name) return Type(index);
  }
  return {};
}

std::optional<Encoding> parse_format(const Words& words) {
  if (words.size() != 3) return {};
  if (words[1] == "ascii") return Encoding::ascii;
  if (words[1] == "binary_little_endian") return Encoding::little_endian;
  if (words[1] == "binary_big_endian") return Encoding::big_endian;
  return {};
}

std::optional<Element> parse_element(const Words& words) {
  const auto count = words.size() == 3 ? parse_number<std::uint64_t>(words[2]) : std::nullopt;
  if (!count) return {};
  return Element{words[1], *count};
}

std::optional<Property> parse_property(const Words& words) {
  const bool list = words.size() == 5 && words[1] == "list";
  if (!list && words.size() != 3) return {};
  const std::optional<Type> type = parse_type(words[words.size() - 2]);
  const std::optional<Type> length_type = list ? parse_type(words[2]) : std::nullopt;
  if (!type || (list && !length_type)) return {};
  return Property{words.back(), *type, length_type};
}

void read_magic(Cursor& cursor) {
  if (cursor.remaining() == 0) fail(Status::corrupt, "the file is empty");
  if (cursor.peek(2) == "\xff\xfe" || cursor.peek(2) == "\xfe\xff") {
    fail(Status::corrupt, "not a PLY file: it is UTF-16 text; save it as ASCII or UTF-8");
  }
  if (cursor.peek(3) == "\xef\xbb\xbf") cursor.skip(3);
  // Binary data may start with either byte of a line end, so the first line decides which one counts.
  const std::string start = lower_case(cursor.peek(5));
  if (start.starts_with("ply\r") && start != "ply\r\n" && start != "ply\r\r") cursor.set_line_end('\r');
  if (!start.starts_with("ply") || next_words(cursor) != Words{"ply"}) {
    fail(Status::corrupt, "not a PLY file: its first line is not \"ply\"");
  }
}

}  // namespace

std::size_t size_of(Type type) { return kTypes[std::size_t(type)].size; }

std::optional<std::size_t> Element::find(std::string_view property) const {
  const auto matches = [&](const Property& own) { return own.name == property && !own.length_type; };
  const auto found = std::ranges::find_if(properties, matches);
  if (found == properties.end()) return {};
  if (std::any_of(found + 1, properties.end(), matches))
    fail(Status::corrupt, "it has two properties named {}", property);
  return found - properties.begin();
}

Header read_header(Cursor& cursor) {
  read_magic(cursor);
  Header header;
  std::optional<Encoding> encoding;
  for (Words words = next_words(cursor); words != Words{"end_header"}; words = next_words(cursor)) {
    if (cursor.remaining() == 0) fail(Status::corrupt, "truncated: it ends within its header");
    if (cursor.offset() > kMaxHeaderBytes)
      fail(Status::unsupported, "its header is longer than {} bytes", kMaxHeaderBytes);
    const auto valid = [&](auto parsed) {
      if (parsed) return *parsed;
      fail(Status::corrupt, "line {} of the header is not valid: \"{}\"", cursor.line_number(),
           printable(joined(words)));
    };
    if (is_comment(words)) {
      header.comments.push_back(joined(std::span(words).subspan(1)));
    } else if (words[0] == "format") {
      encoding = valid(parse_format(words));
    } else if (words[0] == "element") {
      header.elements.push_back(valid(parse_element(words)));
    } else {
      const bool expected = words[0] == "property" && !header.elements.empty();
      const Property property = valid(expected ? parse_property(words) : std::nullopt);
      header.elements.back().properties.push_back(property);
    }
  }
  if (!encoding) fail(Status::corrupt, "its header has no format line");
  header.encoding = *encoding;
  return header;
}

}  // namespace msp::ply

#include "fuzz/messages.h"

#include <sstream>

#include "cluster/group.h"
#include "core/http_source.h"
#include "core/text.h"
#include "fuzz/replay_server.h"
#include "support/environment.h"
#include "support/files.h"

namespace msp::fuzz {
namespace {

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream(text);
  for (std::string piece; std::getline(stream, piece, separator);) pieces.push_back(piece);
  return pieces;
}

std::string with_bodies(std::string_view replies) {
  constexpr std::size_t kBlockBytes = 4096, kMostBytes = 1 << 20;
  std::string whole;
  for (const char c : replies) whole.append(c == '~' && whole.size() < kMostBytes ? kBlockBytes : 1, c);
  return whole;
}

// False if it is refused, which must be with that status and in words that are safe to print.
template <class Body>
bool works_or_fails_as(Status status, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.status() != status || std::ranges::any_of(message, [](unsigned char c) { return c < ' '; }))
      throw;
    return false;
  }
}

}  // namespace

bool serves_ranges(const std::filesystem::path& replies) {
  static ReplayServer server;
  const std::string text = test::read_bytes(replies);
  // A redirect would send the client to some other host.
  if (lower_case(text).find("location") != std::string::npos) return false;
  server.replay(split(with_bodies(text), '\f'));
  return works_or_fails_as(Status::io, [] {
    const auto source = open_http(server.url(), {.attempts = 2, .first_pause = {}});
    const std::uint64_t length = std::min<std::uint64_t>(source->size(), 8);
    source->read(0, length);
    source->read(source->size() - length, length);
    return true;
  });
}

bool launches_rank(const std::filesystem::path& variables) {
  return works_or_fails_as(Status::argument, [&] {
    const auto own = test::in_environment(split(test::read_bytes(variables), '\n'), membership_from_launcher);
    if (own && !(own->rank < own->ranks && own->local_rank < own->local_ranks &&
                 own->local_ranks <= own->ranks && own->ranks <= kMaxRanks)) {
      throw std::logic_error("the ranks contradict each other");
    }
    return own.has_value();
  });
}

void use_replies(const Trial& trial) { serves_ranges(trial.changed); }

void use_variables(const Trial& trial) { launches_rank(trial.changed); }

}  // namespace msp::fuzz

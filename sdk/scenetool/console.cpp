#include "console.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "numbers.h"

namespace scenetool {
namespace {

constexpr double kBarSeconds = 0.1, kFirstLineSeconds = 5;
// A rate looks back this far at least, and not to the start, since steps slow down as a model grows.
constexpr double kRateSeconds = 5;
constexpr std::size_t kBarWidth = 12;

void write(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace

Console::Console() : terminal_(isatty(STDERR_FILENO) == 1) {}

void Console::line(std::string_view prefix, std::string_view message) {
  clear_bar();
  write(fmt::format("{}{}\n", prefix, message));
}

void Console::clear_bar() {
  if (bar_shown_) write("\r\033[J");
  bar_shown_ = false;
}

bool Console::progress(std::string_view stage, std::uint64_t done, std::uint64_t total) {
  if (stage != stage_ || done < newer_.done) {
    stage_ = stage;
    older_ = newer_ = {done};
  }
  if (newer_.since.seconds() >= kRateSeconds) older_ = std::exchange(newer_, {done});
  // Lines thin out as a job goes on, so that the log of a long one stays short.
  const double interval = terminal_ ? kBarSeconds : std::clamp(seconds() / 10, kFirstLineSeconds, 60.0);
  if (since_shown_.seconds() >= interval && done > older_.done && done <= total) {
    show(done, total);
    since_shown_ = {};
  }
  return stage != watcher_.stage || watcher_.go_on();
}

void Console::show(std::uint64_t done, std::uint64_t total) {
  const double rate = double(done - older_.done) / older_.since.seconds();
  const bool watched = stage_ == watcher_.stage;
  const std::string footer = watched ? watcher_.footer() : "";
  const std::string figures =
      fmt::format("{}/{}, {}/s, {} left{}", done, total, format_count(rate),
                  format_duration(double(total - done) / rate), watched ? ", " + watcher_.detail() : "");
  if (!terminal_) return info(fmt::format("{}: {}{}{}", stage_, figures, footer.empty() ? "" : "; ", footer));
  const std::string filled(std::size_t(double(done) / double(total) * kBarWidth), '#');
  const std::string bar = fmt::format("{} [{:.<{}}] {}", stage_, filled, kBarWidth, figures);
  const std::size_t width = terminal_width() - 1;
  // The cursor ends on the bar's line.
  write(fmt::format("\r{:.{}}\033[K{}", bar, width,
                    footer.empty() ? "\033[J" : fmt::format("\r\n{:.{}}\033[K\033[A", footer, width)));
  bar_shown_ = true;
}

}  // namespace scenetool

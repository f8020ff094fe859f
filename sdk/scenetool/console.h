#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace scenetool {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// Standard error: messages, and progress as a bar on a terminal or as sparse lines elsewhere.
// A failure to write is ignored, so that a closed pipe does not cost a job its work.
class Console {
 public:
  // What a command adds to the progress reports of one stage.
  struct Watcher {
    std::string stage;
    // Called only when a report is shown. On a terminal the footer has a line of its own.
    std::function<std::string()> detail, footer;
    std::function<bool()> go_on;  // Called at every report.
  };

  Console();

  void info(std::string_view message) { line("", message); }
  void warn(std::string_view message) { line("warning: ", warnings_.emplace_back(message)); }
  void error(std::string_view message) { line("error: ", message); }

  const std::vector<std::string>& warnings() const { return warnings_; }

  // Returns whether the job should go on.
  bool progress(std::string_view stage, std::uint64_t done, std::uint64_t total);
  void watch(Watcher watcher) { watcher_ = std::move(watcher); }
  void clear_bar();

  // Since the program started.
  double seconds() const { return since_start_.seconds(); }

 private:
  struct Mark {
    std::uint64_t done = 0;
    Stopwatch since;
  };

  void line(std::string_view prefix, std::string_view message);
  void show(std::uint64_t done, std::uint64_t total);

  bool terminal_, bar_shown_ = false;
  Stopwatch since_start_, since_shown_;
  std::string stage_;
  Mark older_, newer_;
  Watcher watcher_;
  std::vector<std::string> warnings_;
};

}  // namespace scenetool

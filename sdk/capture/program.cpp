#include "capture/program.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include "core/error.h"

namespace msp {
namespace {

namespace fs = std::filesystem;

// Owns a process and both ends of the pipe for its output.
struct Child {
  pid_t id = 0;
  std::array<int, 2> pipe{-1, -1};

  ~Child() {
    if (id != 0) {
      ::kill(-id, SIGKILL);
      while (::waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
      }
    }
    for (const int end : pipe) {
      if (end >= 0) ::close(end);
    }
  }

  // Returns an error number, or 0. The process leads a group, so that a wrapper script's children can be
  // killed too. Should the host die instead, SIGPIPE ends it when it next writes.
  int start(char* const* words) {
    if (::pipe2(pipe.data(), O_CLOEXEC) != 0) return errno;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, pipe[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, pipe[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t started = 0;
    const int error = posix_spawn(&started, words[0], &files, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (error == 0) id = started;
    return error;
  }
};

}  // namespace

std::optional<fs::path> find_program(std::string_view name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path != nullptr ? path : "");
  for (std::string folder; std::getline(folders, folder, ':');) {
    fs::path file = fs::path(folder) / name;
    std::error_code ignored;
    if (file.is_absolute() && fs::is_regular_file(file, ignored) && ::access(file.c_str(), X_OK) == 0)
      return file;
  }
  return {};
}

std::string run_program(const fs::path& program, std::vector<std::string> arguments,
                        const std::function<void(std::string_view)>& listen) {
  constexpr int kWaitMilliseconds = 20;
  arguments.insert(arguments.begin(), program.string());
  std::vector<char*> words(arguments.size() + 1);
  std::ranges::transform(arguments, words.begin(), [](std::string& word) { return word.data(); });
  Child child;
  if (const int error = child.start(words.data())) {
    fail(Status::io, "{}: cannot run it: {}", program.string(), std::generic_category().message(error));
  }
  // It stays 0 if the host reaps its children itself.
  int status = 0;
  for (std::array<char, 4096> buffer{};;) {
    if (child.id != 0 && ::waitpid(child.id, &status, WNOHANG) != 0) child.id = 0;
    pollfd output{child.pipe[0], POLLIN, 0};
    const bool has_output = ::poll(&output, 1, child.id != 0 ? kWaitMilliseconds : 0) > 0;
    const ssize_t count = has_output ? ::read(output.fd, buffer.data(), buffer.size()) : 0;
    listen({buffer.data(), std::size_t(std::max<ssize_t>(count, 0))});
    if (child.id == 0 && count <= 0) break;
  }
  if (WIFSIGNALED(status)) return fmt::format("was ended by signal {}", WTERMSIG(status));
  return WEXITSTATUS(status) != 0 ? fmt::format("exited with status {}", WEXITSTATUS(status)) : "";
}

}  // namespace msp

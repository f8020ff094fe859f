#include "support/checkers.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/files.h"

namespace msp::test {

std::filesystem::path checkers(const std::filesystem::path& name) { return MSP_CHECKERS / name; }

testing::AssertionResult run_node(const std::vector<std::string>& arguments) {
  std::vector<std::string> words{"node"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  const TempFolder folder;
  const std::filesystem::path log = folder / "log";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int refusal = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (refusal != 0) return testing::AssertionFailure() << "cannot start node";
  int status = -1;
  waitpid(child, &status, 0);
  return testing::AssertionResult(status == 0) << read_bytes(log);
}

testing::AssertionResult splat_transform(const std::filesystem::path& input,
                                         const std::filesystem::path& output,
                                         const std::vector<std::string>& options) {
  std::vector<std::string> arguments{checkers("node_modules/.bin/splat-transform"), "-w", "-g", "cpu"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  arguments.insert(arguments.end(), {input, output});
  return run_node(arguments);
}

}  // namespace msp::test

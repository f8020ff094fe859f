#include "tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <spng.h>
#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <thread>

namespace msp::test {

namespace fs = std::filesystem;

void PrintTo(const Outcome& outcome, std::ostream* stream) {
  *stream << "status " << outcome.status << ", output:\n" << outcome.out << outcome.err;
}

Process::Process(Arguments arguments, int error_descriptor) {
  std::string program = fs::read_symlink("/proc/self/exe").replace_filename("scenetool");
  std::vector<char*> argv{program.data()};
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 1, (streams_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, 2, (streams_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  if (error_descriptor >= 0) posix_spawn_file_actions_adddup2(&actions, error_descriptor, 2);
  const int error = posix_spawn(&id_, program.c_str(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), program);
}

Process::~Process() {
  if (id_ == 0) return;
  signal(SIGKILL);
  waitpid(id_, nullptr, 0);
}

bool Process::running() const {
  siginfo_t info{};
  return waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

void Process::await_file(const std::filesystem::path& file) const {
  while (running() && !std::filesystem::exists(file))
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
}

std::string Process::await_line(const std::string& text) const {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    const bool ended = !running();
    const std::string errors = read_bytes(streams_ / "err");
    const std::size_t start = errors.find(text), end = errors.find('\n', start);
    if (end != std::string::npos) return errors.substr(start + text.size(), end - start - text.size());
    if (ended) throw std::runtime_error("scenetool ended with: " + errors);
  }
}

void Process::signal(int number) const {
  if (id_ != 0) kill(id_, number);
}

Outcome Process::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_bytes(streams_ / "out"),
          read_bytes(streams_ / "err")};
}

nlohmann::json run_json(Arguments arguments) {
  arguments.emplace_back("--json");
  const Outcome outcome = run(arguments);
  if (outcome.status != 0) throw std::runtime_error(arguments[0] + ": " + testing::PrintToString(outcome));
  return outcome.json();
}

Png read_png(const fs::path& file) {
  const std::string bytes = read_bytes(file);
  const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> context(spng_ctx_new(0), spng_ctx_free);
  const auto check = [&](int error) {
    if (error != 0) throw std::runtime_error(file.string() + ": " + spng_strerror(error));
  };
  spng_ihdr header{};
  check(spng_set_png_buffer(context.get(), bytes.data(), bytes.size()));
  check(spng_get_ihdr(context.get(), &header));
  Png png{header.width, header.height, header.bit_depth};
  png.pixels.resize(std::size_t{png.width} * png.height);
  check(spng_decode_image(context.get(), png.pixels.data(), 8 * png.pixels.size(), SPNG_FMT_RGBA16, 0));
  return png;
}

double psnr(const Png& a, const Png& b) {
  if (a.width != b.width || a.height != b.height) throw std::runtime_error("the images differ in size");
  double sum = 0;
  for (std::size_t i = 0; i < a.pixels.size(); ++i) {
    for (int c = 0; c < 3; ++c) sum += std::pow((a.pixels[i][c] - b.pixels[i][c]) / 65535.0, 2);
  }
  return -10 * std::log10(sum / (3.0 * double(a.pixels.size())));
}

std::vector<std::string> files_in(const fs::path& folder) {
  std::vector<std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) files.push_back(entry.path().lexically_relative(folder));
  }
  std::ranges::sort(files);
  return files;
}

WithCapture::WithCapture() {
  run_json({"synth", "object", "-o", capture_, "--views", "8", "--width", "48", "--height", "36"});
}

Arguments WithCapture::train(const Arguments& options) const {
  Arguments arguments{"train", capture_, "-o", scene_, "--device", "cpu", "--max-splats", "1.1k"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return arguments;
}

}  // namespace msp::test

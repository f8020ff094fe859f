#include "core/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>

#include "core/error.h"
#include "core/text.h"

namespace msp {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_io(const fs::path& path, const char* action, int code = errno) {
  fail(Status::io, "{}: cannot {}: {}", path.string(), action, std::generic_category().message(code));
}

void require_regular(const fs::path& path, const char* action, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return;
  fail(Status::io, "{}: cannot {}: it is {}", path.string(), action,
       S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
}

struct Descriptor {
  explicit Descriptor(int opened) : value(opened) {}
  Descriptor(Descriptor&& other) noexcept : value(std::exchange(other.value, -1)) {}
  ~Descriptor() {
    if (value >= 0) ::close(value);
  }
  int value;
};

void read_all(int descriptor, const std::string& name, std::uint64_t offset, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor, bytes.data(), bytes.size(), off_t(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_io(name, "read");
    if (count == 0) fail(Status::io, "{}: cannot read: the file has shrunk since it was opened", name);
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void write_all(int descriptor, const std::string& name, std::uint64_t offset,
               std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor, bytes.data(), bytes.size(), off_t(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_io(name, "write");
    offset += count;
    bytes = bytes.subspan(count);
  }
}

class FileSource final : public ByteSource {
 public:
  FileSource(const fs::path& path, Descriptor file, std::uint64_t size)
      : ByteSource(path.string(), size), file_(std::move(file)) {}

 private:
  void fetch(std::uint64_t offset, std::span<std::byte> bytes) const override {
    read_all(file_.value, name(), offset, bytes);
  }

  Descriptor file_;
};

// Where a chain of symbolic links ends. Unlike with fs::canonical, that file need not exist.
fs::path follow_links(const fs::path& path) {
  constexpr int kMaxLinks = 40;
  fs::path target = path;
  for (int links = 0; links < kMaxLinks; ++links) {
    std::error_code not_a_link;
    const fs::path next = fs::read_symlink(target, not_a_link);
    if (not_a_link) return target;
    target = target.parent_path() / next;
  }
  fail_io(path, "write", ELOOP);
}

}  // namespace

std::shared_ptr<const ByteSource> open_file(const fs::path& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.value < 0 || ::fstat(file.value, &status) != 0) fail_io(path, "read");
  require_regular(path, "read", status);
  return std::make_shared<FileSource>(path, std::move(file), status.st_size);
}

std::string lower_case_extension(const fs::path& path) { return lower_case(path.extension().string()); }

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(follow_links(path_)) {
  if (path_.empty()) fail(Status::argument, "the path to write to is empty");
  struct stat old{};
  const bool replacing = ::stat(target_.c_str(), &old) == 0;
  if (!replacing && errno != ENOENT) fail_io(path_, "write");
  if (replacing) require_regular(path_, "write", old);
  // Renaming would succeed over a file that its owner has protected.
  if (replacing && ::faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) fail_io(path_, "write");

  std::random_device random;
  temporary_ = target_.parent_path() / fmt::format(".metrosplat-{:08x}{:08x}.tmp", random(), random());
  const mode_t mode = replacing ? old.st_mode & 0777 : 0666;
  descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0 && errno == ENOENT) {
    fail(Status::io, "{}: cannot write: its folder does not exist", path_.string());
  }
  if (descriptor_ < 0) fail_io(path_, "write");
  // Undoes the umask. File systems without permissions refuse, which does no harm.
  if (replacing) ::fchmod(descriptor_, mode);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  write_all(descriptor_, path_.native(), offset, bytes);
  size_ = std::max(size_, offset + bytes.size());
}

void OutputFile::commit() {
  if (::fsync(descriptor_) != 0 || ::close(std::exchange(descriptor_, -1)) != 0) fail_io(path_, "write");
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail_io(path_, "replace");
  temporary_.clear();
  // Makes the new name last through a power cut. The file is replaced by now, so this cannot be a failure.
  const Descriptor folder(::open((target_.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.value >= 0) ::fsync(folder.value);
}

ScratchFile::ScratchFile(const fs::path& folder) {
  const char* preferred = ::secure_getenv("TMPDIR");
  const fs::path place =
      !folder.empty() ? folder : (preferred != nullptr && *preferred != 0 ? preferred : "/var/tmp");
  name_ = "the scratch file in " + place.string();
  std::string path = place / ".metrosplat-XXXXXX";
  descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail_io(name_, "write");
  ::unlink(path.c_str());
}

ScratchFile::~ScratchFile() { ::close(descriptor_); }

void ScratchFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) const {
  write_all(descriptor_, name_, offset, bytes);
}

void ScratchFile::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  read_all(descriptor_, name_, offset, bytes);
}

}  // namespace msp

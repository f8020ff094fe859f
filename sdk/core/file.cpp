#include "core/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <functional>
#include <system_error>

#include "core/error.h"
#include "core/stage.h"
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

// A writer holds a lock on its temporary file for as long as the file has that name, and the system lets go
// of the lock however the writer ends. Only the holder of the lock removes or renames the file.
enum class Claim : std::uint8_t { ours, taken, unknown };

Claim claim(const Descriptor& file, const fs::path& name) {
  if (::flock(file.value, LOCK_EX | LOCK_NB) != 0)
    return errno == EWOULDBLOCK ? Claim::taken : Claim::unknown;
  struct stat locked{}, named{};
  if (::fstat(file.value, &locked) != 0) return Claim::unknown;
  return ::lstat(name.c_str(), &named) == 0 && locked.st_ino == named.st_ino ? Claim::ours : Claim::taken;
}

// Names follow from the target's, so that leftovers are found without listing a folder of any size.
fs::path temporary_name(const fs::path& target, int writer) {
  return target.parent_path() /
         fmt::format(".metrosplat-{:016x}-{}.tmp", std::hash<std::string>()(target.filename()), writer);
}

void remove_if_abandoned(const fs::path& name) {
  const Descriptor file(::open(name.c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (file.value >= 0 && claim(file, name) == Claim::ours) ::unlink(name.c_str());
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

// Not with fs::directory_iterator, which in libstdc++ 12 ends the process if memory runs out.
std::vector<fs::path> entries_of(const fs::path& folder, std::error_code& error) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
  error.assign(listing ? 0 : errno, std::generic_category());
  if (error) return {};
  std::vector<fs::path> entries;
  while (const dirent* entry = ::readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") entries.push_back(folder / name);
  }
  std::ranges::sort(entries);
  return entries;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code ignored;
  return entries_of(folder, ignored);
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(follow_links(path_)) {
  if (path_.empty()) fail(Status::argument, "the path to write to is empty");
  struct stat old{};
  const bool replacing = ::stat(target_.c_str(), &old) == 0;
  if (!replacing && errno != ENOENT) fail_io(path_, "write");
  if (replacing) require_regular(path_, "write", old);
  // Renaming would succeed over a file that its owner has protected.
  if (replacing && ::faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) != 0) fail_io(path_, "write");

  constexpr int kUsualWriters = 4, kMaxWriters = 1000;
  for (int writer = 0; writer < kUsualWriters; ++writer) remove_if_abandoned(temporary_name(target_, writer));
  const mode_t mode = replacing ? old.st_mode & 0777 : 0666;
  for (int writer = 0; descriptor_ < 0; ++writer) {
    if (writer == kMaxWriters) fail_io(path_, "write", EBUSY);
    temporary_ = temporary_name(target_, writer);
    Descriptor file(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (file.value >= 0) {
      if (claim(file, temporary_) != Claim::taken) descriptor_ = std::exchange(file.value, -1);
    } else if (errno == ENOENT) {
      fail(Status::io, "{}: cannot write: its folder does not exist", path_.string());
    } else if (errno != EEXIST) {
      fail_io(path_, "write");
    }
  }
  // Undoes the umask. File systems without permissions refuse, which does no harm.
  if (replacing) ::fchmod(descriptor_, mode);
}

OutputFile::~OutputFile() {
  if (descriptor_ < 0) return;
  ::unlink(temporary_.c_str());
  ::close(descriptor_);
}

void OutputFile::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  write_all(descriptor_, path_.native(), offset, bytes);
  size_ = std::max(size_, offset + bytes.size());
  // Sets the disk to work now, or it would have everything to do in commit(), which reports any failure.
  constexpr std::uint64_t kFlushBytes = 8 << 20;
  if (const std::uint64_t whole = size_ - size_ % kFlushBytes; whole > flushed_) {
    ::sync_file_range(descriptor_, off_t(flushed_), off_t(whole - flushed_), SYNC_FILE_RANGE_WRITE);
    flushed_ = whole;
  }
}

void OutputFile::commit() {
  const Stage stage("syncing a file");
  const fs::path parent = target_.parent_path() / ".";
  if (::fsync(descriptor_) != 0) fail_io(path_, "write");
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail_io(path_, "replace");
  ::close(std::exchange(descriptor_, -1));
  // Makes the new name last through a power cut. The file is replaced by now, so this cannot be a failure.
  const Descriptor folder(::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.value >= 0) ::fsync(folder.value);
}

void write_file(const fs::path& path, std::span<const std::byte> bytes) {
  OutputFile output(path);
  output.write(bytes);
  output.commit();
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

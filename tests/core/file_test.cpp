#include "core/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/full_disk.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;

void replace(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

std::string text_of(const ByteSource& source, std::uint64_t offset, std::uint64_t length) {
  const std::vector<std::byte> bytes = source.read(offset, length);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST(OutputFile, ReplacesTheTargetOnlyOnCommit) {
  const TempFolder folder;
  const fs::path path = folder / "día (1).txt";
  write_bytes(path, "old");
  OutputFile file(path);
  file.write("xxx ");
  file.write("content");
  file.write_at(0, std::as_bytes(std::span("new", 3)));
  EXPECT_EQ(file.size(), 11);
  EXPECT_EQ(read_bytes(path), "old");
  file.commit();
  EXPECT_EQ(read_bytes(path), "new content");
  EXPECT_EQ(count_files(folder), 1);
}

TEST(OutputFile, LeavesNothingBehindWithoutACommit) {
  const TempFolder folder;
  OutputFile(folder / "a").write("text");
  EXPECT_EQ(count_files(folder), 0);
}

TEST(OutputFile, AFullDiskKeepsTheEarlierFile) {
  const TempFolder folder;
  write_bytes(folder / "a", "old");
  EXPECT_TRUE(fails_with(Status::io, "a: cannot write", [&] {
    const FullDisk disk(100);
    replace(folder / "a", std::string(101, 'x'));
  }));
  EXPECT_EQ(read_bytes(folder / "a"), "old");
  EXPECT_EQ(count_files(folder), 1);
}

TEST(OutputFile, NewFilesObeyTheUmaskAndReplacedOnesKeepTheirPermissions) {
  const TempFolder folder;
  const mode_t earlier = umask(027);
  replace(folder / "a", "new");
  EXPECT_EQ(fs::status(folder / "a").permissions(), fs::perms(0640));
  for (const int mode : {0600, 0666}) {
    fs::permissions(folder / "a", fs::perms(mode));
    replace(folder / "a", "again");
    EXPECT_EQ(fs::status(folder / "a").permissions(), fs::perms(mode));
  }
  umask(earlier);
}

TEST(OutputFile, WritesThroughLinksEvenIfTheyDangle) {
  const TempFolder folder;
  fs::create_directory(folder / "store");
  fs::create_symlink("real", folder / "store/middle");
  fs::create_symlink("store/middle", folder / "link");
  for (const char* text : {"first", "second"}) {
    replace(folder / "link", text);
    EXPECT_TRUE(fs::is_symlink(folder / "link"));
    EXPECT_EQ(read_bytes(folder / "store/real"), text);
  }
}

TEST(OutputFile, TakesTheLongestName) {
  const TempFolder folder;
  replace(folder / std::string(255, 'n'), "text");
  EXPECT_EQ(read_bytes(folder / std::string(255, 'n')), "text");
}

TEST(OutputFile, RefusesWhatItCannotReplace) {
  const TempFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  fs::create_symlink("loop", folder / "loop");
  EXPECT_TRUE(fails_with(Status::io, "it is a folder", [&] { replace(folder.path(), ""); }));
  EXPECT_TRUE(fails_with(Status::io, "not a regular file", [&] { replace(folder / "pipe", ""); }));
  EXPECT_TRUE(fails_with(Status::io, "folder does not exist", [&] { replace(folder / "no/a", ""); }));
  EXPECT_TRUE(fails_with(Status::io, "loop: cannot write", [&] { replace(folder / "loop", ""); }));
  EXPECT_TRUE(fails_with(Status::argument, "empty", [&] { replace("", ""); }));
  EXPECT_EQ(count_files(folder), 2);
}

TEST(OutputFile, RefusesAReadOnlyFile) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write to any file";
  const TempFolder folder;
  write_bytes(folder / "a", "old");
  fs::permissions(folder / "a", fs::perms::owner_read);
  EXPECT_TRUE(fails_with(Status::io, "a: cannot write", [&] { replace(folder / "a", "new"); }));
  EXPECT_EQ(read_bytes(folder / "a"), "old");
}

TEST(ByteSource, FilesAndMemoryGiveRangesAndRefuseThosePastTheEnd) {
  const TempFolder folder;
  const std::string text = "0123456789";
  write_bytes(folder / "digits", text);
  const std::shared_ptr<const ByteSource> memory =
      std::make_shared<MemorySource>("digits", std::as_bytes(std::span(text)));
  for (const auto& source : {open_file(folder / "digits"), memory}) {
    EXPECT_EQ(source->size(), 10);
    EXPECT_EQ(text_of(*source, 7, 3), "789");
    EXPECT_EQ(text_of(*source, 10, 0), "");
    EXPECT_TRUE(fails_with(Status::corrupt, "digits: truncated", [&] { source->read(7, 4); }));
    EXPECT_TRUE(fails_with(Status::corrupt, "digits: truncated", [&] { source->read(2, UINT64_MAX); }));
    EXPECT_EQ(source->bytes_read(), 3);
  }
}

TEST(ByteSource, ReachesPastFourGibibytes) {
  const TempFolder folder;
  const std::uint64_t offset = 5ULL << 30;
  OutputFile sparse(folder / "a");
  sparse.write_at(offset, std::as_bytes(std::span("end", 3)));
  sparse.commit();
  EXPECT_EQ(text_of(*open_file(folder / "a"), offset, 3), "end");
}

TEST(ByteSource, OutlivesTheReplacementOfItsFileButReportsOneThatShrinks) {
  const TempFolder folder;
  write_bytes(folder / "a", "old");
  const auto before = open_file(folder / "a");
  replace(folder / "a", "new");
  EXPECT_EQ(text_of(*before, 0, 3), "old");
  const auto after = open_file(folder / "a");
  fs::resize_file(folder / "a", 1);
  EXPECT_TRUE(fails_with(Status::io, "shrunk", [&] { after->read(0, 3); }));
}

TEST(ByteSource, OnlyRegularFilesOpen) {
  const TempFolder folder;
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  EXPECT_TRUE(fails_with(Status::io, "absent: cannot read", [&] { open_file(folder / "absent"); }));
  EXPECT_TRUE(fails_with(Status::io, "it is a folder", [&] { open_file(folder.path()); }));
  EXPECT_TRUE(fails_with(Status::io, "not a regular file", [&] { open_file(folder / "pipe"); }));
}

TEST(Text, QuotedWordsAreShortAndPlain) {
  EXPECT_EQ(printable("a\x1b[0m\xff"), "a?[0m?");
  EXPECT_EQ(printable(std::string(1000, 'x')), std::string(60, 'x') + "...");
}

}  // namespace
}  // namespace msp::test

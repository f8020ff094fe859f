#include "core/memory.h"

#include <unistd.h>

#include "support/files.h"

namespace msp::test {
namespace {

class AvailableMemory : public testing::Test {
 protected:
  static constexpr std::uint64_t kMachineBytes = 100ULL << 30;

  AvailableMemory() {
    put("proc/meminfo", "MemTotal: 134217728 kB\nMemFree: 4 kB\nMemAvailable: 104857600 kB\n");
  }

  void put(const std::string& file, const std::string& text) const { write_bytes(root_ / file, text); }
  std::uint64_t available() const { return available_host_bytes(root_.path()); }

  void join_version_2(const std::string& group) const {
    put("proc/self/cgroup", "0::" + group + "\n");
    put("proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  }

  void join_version_1(const std::string& group, const std::string& mounted_group) const {
    put("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:hugetlb,memory:" + group + "\n0::/\n");
    put("proc/self/mountinfo",
        "37 36 0:33 / /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "40 36 0:36 " +
            mounted_group + " /cg/memory rw - cgroup cgroup rw,hugetlb,memory\n");
  }

 private:
  TempFolder root_;
};

TEST_F(AvailableMemory, IsTheMachinesUnlessAGroupHasLess) {
  EXPECT_EQ(available(), kMachineBytes);
  join_version_2("/job");
  put("sys/fs/cgroup/job/memory.current", "5000\n");
  for (const char* limit : {"max\n", "214748364800\n"}) {
    put("sys/fs/cgroup/job/memory.max", limit);
    EXPECT_EQ(available(), kMachineBytes);
  }
}

TEST_F(AvailableMemory, CountsFileCacheAsFreeButNotSharedMemory) {
  join_version_2("/");
  put("sys/fs/cgroup/memory.max", "9000\n");
  put("sys/fs/cgroup/memory.current", "8000\n");
  put("sys/fs/cgroup/memory.stat", "anon 1000\nfile 7000\nshmem 2000\ninactive_file 4500\nactive_file 500\n");
  EXPECT_EQ(available(), 6000);
}

TEST_F(AvailableMemory, IsTheLeastThatAnyAncestorHasLeft) {
  join_version_2("/a/b:c d/e");
  put("sys/fs/cgroup/sibling/memory.max", "1\n");
  put("sys/fs/cgroup/a/b:c d/e/memory.max", "5000\n");
  EXPECT_EQ(available(), 5000);
  put("sys/fs/cgroup/a/memory.max", "9000\n");
  put("sys/fs/cgroup/a/memory.current", "7000\n");
  EXPECT_EQ(available(), 2000);
}

TEST_F(AvailableMemory, EndsWhereThrottlingStartsAndIsNeverNegative) {
  join_version_2("/job");
  put("sys/fs/cgroup/job/memory.max", "9000\n");
  put("sys/fs/cgroup/job/memory.high", "4000\n");
  EXPECT_EQ(available(), 4000);
  put("sys/fs/cgroup/job/memory.current", "4001\n");
  EXPECT_EQ(available(), 0);
}

TEST_F(AvailableMemory, ReadsVersion1WithTheCacheOfDescendants) {
  join_version_1("/a/b", "/");
  put("cg/memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(available(), kMachineBytes);
  put("cg/memory/a/memory.limit_in_bytes", "9000\n");
  put("cg/memory/a/memory.usage_in_bytes", "8000\n");
  put("cg/memory/a/memory.stat",
      "inactive_file 1\nactive_file 2\ntotal_inactive_file 300\ntotal_active_file 40\n");
  EXPECT_EQ(available(), 1340);
}

TEST_F(AvailableMemory, FindsItsGroupWhereAContainerMountsOnlyItsOwn) {
  join_version_1("/docker/1f/job", "/docker/1f");
  put("cg/memory/memory.limit_in_bytes", "9000\n");
  EXPECT_EQ(available(), 9000);
  put("cg/memory/job/memory.limit_in_bytes", "700\n");
  EXPECT_EQ(available(), 700);
  join_version_1("/elsewhere", "/docker/1f");
  EXPECT_EQ(available(), kMachineBytes);
}

TEST_F(AvailableMemory, IsSomeOfThisMachinesWithOrWithoutProc) {
  for (const std::uint64_t bytes : {available_host_bytes(), available_host_bytes(TempFolder().path())}) {
    EXPECT_GT(bytes, 0);
    EXPECT_LT(bytes, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  }
}

}  // namespace
}  // namespace msp::test

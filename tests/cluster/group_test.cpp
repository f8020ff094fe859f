#include <gtest/gtest.h>

#include <map>

#include "cluster/link_bench.h"
#include "exercises.h"
#include "support/environment.h"
#include "support/errors.h"

namespace msp::test {
namespace {

using Variables = std::map<std::string, std::string>;

// What a process finds that has these variables and no others.
std::optional<Membership> launched_with(Variables variables, const Variables& changes = {}) {
  for (const auto& [name, value] : changes) variables[name] = value;
  std::vector<std::string> lines;
  for (const auto& [name, value] : variables) lines.push_back(fmt::format("{}={}", name, value));
  return in_environment(lines, membership_from_launcher);
}

std::array<Rank, 4> numbers(const std::optional<Membership>& own) {
  return {own.value().rank, own->ranks, own->local_rank, own->local_ranks};
}

const Variables kTorchrun{{"RANK", "5"},
                          {"WORLD_SIZE", "8"},
                          {"LOCAL_RANK", "1"},
                          {"LOCAL_WORLD_SIZE", "4"},
                          {"MASTER_ADDR", "node0"},
                          {"MASTER_PORT", "29500"}};
const Variables kOpenMpi{{"OMPI_COMM_WORLD_RANK", "1"},
                         {"OMPI_COMM_WORLD_SIZE", "2"},
                         {"OMPI_COMM_WORLD_LOCAL_RANK", "1"},
                         {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"},
                         {"PMIX_NAMESPACE", "1234"}};
const Variables kSrun{{"SLURM_PROCID", "9"},
                      {"SLURM_STEP_NUM_TASKS", "11"},
                      {"SLURM_LOCALID", "1"},
                      {"SLURM_NODEID", "2"},
                      {"SLURM_STEP_ID", "0"},
                      {"SLURM_JOB_ID", "77"},
                      {"SLURM_STEP_TASKS_PER_NODE", "4(x2),3"},
                      {"SLURM_STEP_NODELIST", "gpu[03-04,9]-ib,other"}};

TEST(Launcher, TorchrunRanksMeetOffItsOwnPort) {
  EXPECT_EQ(numbers(launched_with(kTorchrun)), (std::array<Rank, 4>{5, 8, 1, 4}));
  EXPECT_EQ(launched_with(kTorchrun)->meeting_point, "node0:25500");
  EXPECT_EQ(launched_with(kTorchrun, {{"LOCAL_WORLD_SIZE", "8"}})->meeting_point, "127.0.0.1:25500");
  EXPECT_EQ(launched_with(kTorchrun, {{"MASTER_ADDR", "fd00::1"}})->meeting_point, "[fd00::1]:25500");
  EXPECT_EQ(launched_with(kTorchrun, {{"NCCL_COMM_ID", "other:1"}})->meeting_point, "other:1");
  EXPECT_EQ(launched_with(kSrun, kTorchrun)->ranks, 8);
}

TEST(Launcher, MpirunOnOneMachineNeedsNothingAndKeepsJobsApart) {
  const std::string point = launched_with(kOpenMpi).value().meeting_point;
  EXPECT_TRUE(point.starts_with("127.0.0.1:"));
  EXPECT_EQ(launched_with(kOpenMpi, {{"OMPI_COMM_WORLD_RANK", "0"}})->meeting_point, point);
  EXPECT_NE(launched_with(kOpenMpi, {{"PMIX_NAMESPACE", "1235"}})->meeting_point, point);

  const auto mpich = launched_with(
      {{"PMI_RANK", "2"}, {"PMI_SIZE", "3"}, {"MPI_LOCALRANKID", "2"}, {"MPI_LOCALNRANKS", "3"}});
  EXPECT_EQ(numbers(mpich), (std::array<Rank, 4>{2, 3, 2, 3}));
  EXPECT_TRUE(mpich->meeting_point.starts_with("127.0.0.1:"));
}

TEST(Launcher, MpirunOnSeveralMachinesSaysWhatToSet) {
  Variables spread = kOpenMpi;
  spread["OMPI_COMM_WORLD_SIZE"] = "4";
  EXPECT_TRUE(fails_with(Status::argument, "set NCCL_COMM_ID", [&] { launched_with(spread); }));
  EXPECT_TRUE(launched_with(spread, {{"MASTER_ADDR", "node0"}})->meeting_point.starts_with("node0:"));
}

TEST(Launcher, SrunRanksMeetAtTheFirstNodeOfTheStep) {
  const auto own = launched_with(kSrun, {{"PMI_SIZE", "11"}, {"PMI_RANK", "9"}});
  EXPECT_EQ(numbers(own), (std::array<Rank, 4>{9, 11, 1, 3}));
  EXPECT_TRUE(own->meeting_point.starts_with("gpu03-ib:")) << own->meeting_point;
  EXPECT_EQ(launched_with(kSrun, {{"SLURM_NODEID", "1"}})->local_ranks, 4);
  EXPECT_NE(launched_with(kSrun, {{"SLURM_STEP_ID", "1"}})->meeting_point, own->meeting_point);
}

TEST(Launcher, AShellOrASingleRankIsNoMembership) {
  EXPECT_FALSE(launched_with({}));
  EXPECT_FALSE(launched_with({{"RANK", "0"}, {"WORLD_SIZE", "1"}}));
  EXPECT_FALSE(launched_with({{"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}, {"SLURM_JOB_ID", "77"}}));
  EXPECT_FALSE(launched_with(kSrun, {{"SLURM_STEP_ID", "4294967290"}}));
}

TEST(Launcher, ABadValueIsRefusedByItsName) {
  const auto expect_refused = [](const Variables& launcher, const Variables& bad_values) {
    for (const auto& bad : bad_values) {
      EXPECT_TRUE(fails_with(Status::argument, bad.first, [&] { launched_with(launcher, {bad}); }));
    }
  };
  expect_refused(kTorchrun, {{"RANK", "8"},
                             {"WORLD_SIZE", "1025"},
                             {"LOCAL_RANK", "-1"},
                             {"LOCAL_WORLD_SIZE", "9"},
                             {"MASTER_PORT", "80x"},
                             {"NCCL_COMM_ID", "node0"}});
  expect_refused(
      kSrun,
      {{"SLURM_STEP_TASKS_PER_NODE", "4(x2)"}, {"SLURM_STEP_NODELIST", "gpu[1"}, {"SLURM_LOCALID", "3"}});
  expect_refused(kSrun, {{"SLURM_STEP_TASKS_PER_NODE", "4(x2),12"}});
}

TEST(Group, WhatCannotWorkIsRefusedBeforeAnyConnection) {
  const Device cpu{.id = "cpu"}, gpu{DeviceKind::cuda, 0, "cuda:0"}, other{DeviceKind::cuda, 1, "cuda:1"};
  const auto refuses = [](Status status, const char* text, const Group& group) {
    return fails_with(status, text, [&] { connect(group); });
  };
  EXPECT_TRUE(refuses(Status::argument, "needs a device", {}));
  EXPECT_TRUE(refuses(Status::argument, "on CPUs or on GPUs", {{cpu, gpu}}));
  EXPECT_TRUE(refuses(Status::argument, "cuda:0 twice", {{gpu, other, gpu}}));
  EXPECT_TRUE(refuses(Status::argument, "must be positive", cpus(2, 0)));
  EXPECT_TRUE(refuses(Status::unsupported, "1024 ranks", cpus(kMaxRanks + 1)));
  EXPECT_TRUE(refuses(Status::unsupported, "1024 ranks", {{gpu}, Membership{.ranks = kMaxRanks + 1}}));
  EXPECT_TRUE(refuses(Status::unsupported, "need GPUs", {{cpu}, Membership{.ranks = 2}}));
  EXPECT_TRUE(refuses(Status::argument, "uses one device", {{gpu, other}, Membership{.ranks = 2}}));
  EXPECT_TRUE(refuses(Status::argument, "no rank 2", {{gpu}, Membership{.rank = 2, .ranks = 2}}));
  EXPECT_TRUE(refuses(Status::argument, "exactly one of", {{gpu}, Membership{.ranks = 2}}));
  EXPECT_EQ(connect({{gpu}, Membership{}}).at(0)->ranks(), 1);
}

TEST(LinkBench, CpuRanksGetARowForEachKindAndSize) {
  const auto samples = measure_links(cpus(3), Monitor(), 16384);
  ASSERT_EQ(samples.size(), 6);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    EXPECT_EQ(samples[i].kind,
              (std::array{LinkKind::peer, LinkKind::all_to_all, LinkKind::all_reduce}[i / 2]));
    EXPECT_EQ(samples[i].bytes, i % 2 == 0 ? 4096 : 16384);
    EXPECT_GT(samples[i].blocking_bytes_per_second, 0);
    EXPECT_GT(samples[i].overlapped_bytes_per_second, 0);
  }
  EXPECT_TRUE(measure_links(cpus(1), Monitor()).empty());
}

TEST(LinkBench, CancellingStopsEveryRank) {
  const Monitor monitor({}, [](const char*, std::uint64_t done, std::uint64_t) { return done == 0; });
  EXPECT_TRUE(fails_with(Status::cancelled, "", [&] { measure_links(cpus(2), monitor, 4096); }));
}

}  // namespace
}  // namespace msp::test

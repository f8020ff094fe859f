// Reads what torchrun, mpirun and srun tell each process that they start.
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdlib>

#include "cluster/group.h"
#include "core/text.h"

namespace msp {
namespace {

// Below NCCL's own 28028 and the ports that Linux hands out. The first is no multiple of their number, so
// MASTER_PORT, which torchrun's own store holds, never maps to itself.
constexpr std::uint32_t kFirstPort = 20000, kPorts = 8000;
constexpr std::uint32_t kTorchPort = 29500;

struct Launch {
  Membership membership;
  bool is_one_machine = false;
  std::string first_host;          // Empty if the launcher does not tell.
  std::uint32_t job = kTorchPort;  // The same on every rank, and if possible not that of another job.
};

// Empty if it is not set.
std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_set(const char* name) { return !variable(name).empty(); }

// Takes a number off the front of the text.
std::optional<std::uint32_t> take_number(std::string_view& text) {
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{}) return {};
  text.remove_prefix(end - text.data());
  return value;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::uint32_t number(const char* name, std::uint32_t least, std::uint32_t most) {
  std::string_view text = variable(name);
  const auto value = take_number(text);
  if (!value || !text.empty() || *value < least || *value > most) {
    fail(Status::argument, "{} must be a number from {} to {}, not \"{}\"", name, least, most,
         printable(variable(name)));
  }
  return *value;
}

// FNV-1a.
std::uint32_t hash(std::string_view text) {
  std::uint32_t value = 2166136261;
  for (const char c : text) value = (value ^ std::uint8_t(c)) * 16777619;
  return value;
}

// The last may be null.
Launch read_ranks(const char* rank, const char* ranks, const char* local_rank, const char* local_ranks) {
  Launch launch;
  Membership& own = launch.membership;
  own.ranks = number(ranks, 1, kMaxRanks);
  own.rank = number(rank, 0, own.ranks - 1);
  const bool knows_local_ranks = local_ranks != nullptr && is_set(local_ranks);
  const Rank most_local = knows_local_ranks ? number(local_ranks, 1, own.ranks) : own.ranks;
  if (is_set(local_rank)) own.local_rank = number(local_rank, 0, most_local - 1);
  own.local_ranks = knows_local_ranks ? most_local : own.local_rank + 1;
  launch.is_one_machine = knows_local_ranks && own.local_ranks == own.ranks;
  if (launch.is_one_machine && !is_set(local_rank)) own.local_rank = own.rank;
  return launch;
}

Launch from_open_mpi() {
  Launch launch = read_ranks("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
                             "OMPI_COMM_WORLD_LOCAL_SIZE");
  launch.job = hash(variable(is_set("PMIX_NAMESPACE") ? "PMIX_NAMESPACE" : "OMPI_MCA_ess_base_jobid"));
  return launch;
}

Launch from_mpich() {
  Launch launch = read_ranks("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS");
  if (!launch.is_one_machine) return launch;
  // It has no job id, so the launcher's process id serves. That is the parent, unless a script stands
  // between.
  ucred launcher{};
  socklen_t size = sizeof launcher;
  const bool is_known = is_set("PMI_FD") && ::getsockopt(int(number("PMI_FD", 0, INT_MAX)), SOL_SOCKET,
                                                         SO_PEERCRED, &launcher, &size) == 0;
  launch.job = std::uint32_t(is_known && launcher.pid > 0 ? launcher.pid : ::getppid());
  return launch;
}

// The first host of a list such as "gpu[03-05,9],other".
std::string first_slurm_host() {
  const std::string_view list = variable("SLURM_STEP_NODELIST");
  std::string host;
  for (std::size_t at = 0; at < list.size() && list[at] != ','; ++at) {
    if (list[at] != '[') {
      host += list[at];
      continue;
    }
    const std::size_t close = list.find(']', at);
    if (close == std::string_view::npos) {
      fail(Status::argument, "SLURM_STEP_NODELIST is no list of hosts: \"{}\"", printable(list));
    }
    host += list.substr(at + 1, list.find_first_of("-,]", at) - at - 1);
    at = close;
  }
  return host;
}

// From a list such as "4(x2),3".
Rank slurm_tasks_on(std::uint32_t node, Rank step_tasks) {
  std::string_view list = variable("SLURM_STEP_TASKS_PER_NODE");
  do {
    const auto tasks = take_number(list);
    std::optional<std::uint32_t> nodes = 1;
    if (take(list, "(x")) {
      nodes = take_number(list);
      if (!take(list, ")")) break;
    }
    if (!tasks || !nodes || *tasks == 0 || *tasks > step_tasks) break;
    if (node < *nodes) return *tasks;
    node -= *nodes;
  } while (take(list, ","));
  fail(Status::argument, "SLURM_STEP_TASKS_PER_NODE does not count this node's tasks: \"{}\"",
       printable(variable("SLURM_STEP_TASKS_PER_NODE")));
}

// The shells of sbatch and salloc have the job's variables too, but are no step, or one of a reserved number.
bool is_slurm_step() {
  constexpr std::uint32_t kFirstReservedStep = 0xfffffff0;
  std::string_view step = variable("SLURM_STEP_ID");
  return is_set("SLURM_STEP_NUM_TASKS") &&
         take_number(step).value_or(kFirstReservedStep) < kFirstReservedStep;
}

Launch from_srun() {
  Launch launch = read_ranks("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", nullptr);
  Membership& own = launch.membership;
  if (own.ranks == 1) return launch;
  own.local_ranks = slurm_tasks_on(number("SLURM_NODEID", 0, kMaxRanks - 1), own.ranks);
  own.local_rank = number("SLURM_LOCALID", 0, own.local_ranks - 1);
  launch.is_one_machine = own.local_ranks == own.ranks;
  launch.first_host = first_slurm_host();
  launch.job = hash(fmt::format("{}.{}", variable("SLURM_JOB_ID"), variable("SLURM_STEP_ID")));
  return launch;
}

// The innermost launcher first: srun may have started torchrun or mpirun. It can also set PMI_SIZE itself.
std::optional<Launch> find_launch() {
  if (is_set("RANK") && is_set("WORLD_SIZE")) {
    return read_ranks("RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE");
  }
  if (is_set("OMPI_COMM_WORLD_SIZE")) return from_open_mpi();
  if (is_set("PMI_SIZE") && (is_set("MPI_LOCALRANKID") || !is_slurm_step())) return from_mpich();
  if (is_slurm_step()) return from_srun();
  return {};
}

std::string meeting_point(const Launch& launch) {
  if (const std::string_view given = variable("NCCL_COMM_ID"); !given.empty()) {
    const std::size_t colon = given.rfind(':');
    std::string_view digits = colon == std::string_view::npos || colon == 0 ? "" : given.substr(colon + 1);
    const std::uint32_t port = take_number(digits).value_or(0);
    if (port == 0 || port > 65535 || !digits.empty()) {
      fail(Status::argument, "NCCL_COMM_ID must be host:port, not \"{}\"", printable(given));
    }
    return std::string(given);
  }
  std::string host = is_set("MASTER_ADDR") ? std::string(variable("MASTER_ADDR")) : launch.first_host;
  if (launch.is_one_machine || host == "localhost") host = "127.0.0.1";
  if (host.empty()) {
    fail(Status::argument,
         "ranks on several machines need to know where rank 0 is: set NCCL_COMM_ID on all of them to its "
         "host:port, or MASTER_ADDR to its host");
  }
  if (host.find(':') != std::string::npos && host.front() != '[') host = "[" + host + "]";
  const std::uint32_t job = is_set("MASTER_PORT") ? number("MASTER_PORT", 1, 65535) : launch.job;
  return fmt::format("{}:{}", host, kFirstPort + job % kPorts);
}

}  // namespace

std::optional<Membership> membership_from_launcher() {
  std::optional<Launch> launch = find_launch();
  if (!launch || launch->membership.ranks == 1) return {};
  launch->membership.meeting_point = meeting_point(*launch);
  return launch->membership;
}

}  // namespace msp

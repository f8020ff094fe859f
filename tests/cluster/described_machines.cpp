#include "cluster/described_machines.h"

namespace msp {
namespace {

constexpr int kGpus = 8;

Machine two_sockets(std::uint32_t pcie_generation, int cards, double card_gigabits) {
  Machine machine{.numa_nodes = {{.id = 0, .socket = 0}, {.id = 1, .socket = 1}}};
  const PcieLink pcie{pcie_generation, 16};
  for (int gpu = 0; gpu < kGpus; ++gpu) {
    machine.gpus.push_back({.ordinal = gpu,
                            .address = pci_address(0, 0x10 + gpu, 0, 0),
                            .numa_node = 2 * gpu / kGpus,
                            .pcie = pcie,
                            .best_pcie = pcie,
                            .nvlink_rate = 25e9});
  }
  for (int card = 0; card < cards; ++card) {
    machine.cards.push_back({.name = fmt::format("mlx5_{}", card),
                             .address = pci_address(0, 0x80 + card, 0, 0),
                             .numa_node = 2 * card / cards,
                             .rate = card_gigabits * 1e9 / 8,
                             .rdma = true});
  }
  return machine;
}

}  // namespace

Machine nvswitch_machine() {
  Machine machine = two_sockets(5, kGpus, 400);
  for (Gpu& gpu : machine.gpus) gpu.switch_nvlinks = 18;
  return machine;
}

Machine nvlink_pairs_machine() {
  Machine machine = two_sockets(4, 2, 200);
  for (Gpu& gpu : machine.gpus) gpu.peer_nvlinks.assign(12, machine.gpus[gpu.ordinal ^ 1].address);
  return machine;
}

Machine pcie_machine() { return two_sockets(4, 1, 100); }

std::vector<Place> places_on_copies(Machine machine, Rank ranks, Rank ranks_per_machine) {
  if (ranks_per_machine == 0 || ranks_per_machine > machine.gpus.size())
    fail(Status::argument, "{} GPUs cannot hold {} ranks", machine.gpus.size(), ranks_per_machine);
  std::vector<Place> places;
  for (Rank rank = 0; rank < ranks; ++rank) {
    machine.id = rank / ranks_per_machine;
    places.push_back(place_on(machine, &machine.gpus[rank % ranks_per_machine]));
  }
  return places;
}

}  // namespace msp

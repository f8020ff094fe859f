// Typical machines, for predicting a run on hardware that is not at hand. Each has two sockets, with the
// first half of its GPUs on the first.
#pragma once

#include "cluster/topology.h"

namespace msp {

// 8 H100s with 18 NVLinks each to NVSwitches, on PCIe 5.0, and a 400 Gb/s InfiniBand card for each.
Machine nvswitch_machine();
// 8 A100s on PCIe 4.0, bridged in pairs by 12 NVLinks, and a 200 Gb/s InfiniBand card on each socket.
Machine nvlink_pairs_machine();
// 8 GPUs on PCIe 4.0 with peer access, and one 100 Gb/s card.
Machine pcie_machine();

// Fills `ranks_per_machine` GPUs of one copy of the machine after another.
std::vector<Place> places_on_copies(Machine machine, Rank ranks, Rank ranks_per_machine = 8);

}  // namespace msp

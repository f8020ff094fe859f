#include "backend/packing.h"

#include <algorithm>

#include "backend/cpu/kernels.h"

namespace msp {

void pack_page(const Page& page, Purpose purpose, PackedSplats& packed) {
  std::copy_n(page.splats->begin(), packed.core.size(), packed.core.begin());
  cpu::pack_halves(*page.splats, packed);
  if (purpose != Purpose::training) return;
  static_cast<PackedState&>(packed).optimiser = page.optimiser ? *page.optimiser : OptimiserRows{};
}

Page unpack_page(const PageRecord& record, const PackedSplats& packed, WithOptimiser with_optimiser) {
  Page page{record};
  std::ranges::copy(packed.core, page.splats->begin());
  cpu::unpack_halves(packed, *page.splats);
  if (with_optimiser == WithOptimiser::yes) {
    page.optimiser = std::make_unique<OptimiserRows>(static_cast<const PackedState&>(packed).optimiser);
  }
  return page;
}

}  // namespace msp

// Between a Page and its form within a job.
#pragma once

#include "backend/view.h"

namespace msp {

// Rounds the higher SH bands to halves. In training, a page with no optimiser rows gets zeros.
void pack_page(const Page& page, Purpose purpose, PackedSplats& packed);
// Only a trainer's pages have an optimiser to give.
Page unpack_page(const PageRecord& record, const PackedSplats& packed, WithOptimiser with_optimiser);

}  // namespace msp

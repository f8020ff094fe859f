#include "backend/capacity.h"

#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/cpu_backend.h"
#include "backend/cuda/cuda_backend.h"
#include "core/error.h"
#include "core/memory.h"
#include "math/footprint.h"

namespace msp {
namespace {

constexpr std::uint64_t kMiB = 1 << 20;
constexpr double kShareOfFreeDevice = 0.92, kShareOfFreeHost = 0.8;

// A few regions on the device, and on the host one with all that it can grow into.
constexpr std::size_t kLeastDevicePages = 4 * kPagesPerTile, kLeastHostPages = 3 * kPagesPerTile;
constexpr PassLimits kLeastPass{.tiles = 256, .pages = kLeastDevicePages, .hits = 1 << 18};
// Kernels number a pass's records and hits in 28 bits.
constexpr std::size_t kMostPassPages = 1 << 20, kMostHits = 1 << 28;
// What few views exceed: two splats and four hits for each pixel.
constexpr std::size_t kUsualPagesPerTile = 2, kUsualHitsPerTile = 4 * kTileSide * kTileSide;
// Few splats have fewer than two.
constexpr std::size_t kHitsPerPage = std::size_t{2} * kPageSize;

// Passes in flight each hold their photo, so large photos make for fewer.
constexpr std::uint64_t kPhotoBytesInFlight = 128 * kMiB;
// A GPU keeps a run's photos if all fit in this, and in this share of what the model leaves. A run with more
// has steps that are slow enough to hide their sending.
constexpr std::uint64_t kMostDevicePhotoBytes = 1024 * kMiB, kSparePerPhotoByte = 4;
// The program and its libraries; for each thread, the tile that it reads, rewrites or saves; for each page,
// its record and its place.
constexpr std::uint64_t kProgramBytes = 32 * kMiB, kGpuDriverHostBytes = 256 * kMiB, kThreadBytes = 16 * kMiB;
constexpr std::uint64_t kPageRecordBytes = 232;

// Each region's last page is partly empty.
std::size_t model_pages(const Workload& work) { return work.splats / kPageSize * 21 / 20 + kPagesPerTile; }

std::size_t owned_pages(const Workload& work) {
  return std::min(model_pages(work),
                  std::size_t(double(model_pages(work)) * work.owned_share) + kPagesPerTile);
}

// With its residuals, and its place in the lists of two batches.
std::uint64_t slot_bytes(const Workload& work) {
  constexpr std::uint64_t kListBytes = 256;
  return work.wire.slot_bytes() + (work.wire.feeds_back() ? kPageSize * sizeof(Residual) : 0) + kListBytes;
}

std::size_t pages_in_view(const Workload& work) {
  // Those on its edge are partly out of it.
  constexpr double kPagesOverShare = 1.5;
  return std::size_t(double(model_pages(work)) * std::min(1.0, kPagesOverShare * work.share_in_view));
}

double pages_in_largest_view(const Workload& work) {
  constexpr double kLargestViewOverMean = 8;
  return double(model_pages(work)) * std::min(1.0, kLargestViewOverMean * work.share_in_view);
}

// Windows cannot part the pages along one line of sight, so there must always be room for those. With their
// slack, that can be all of a small model. In a large one it grows as a line through a volume does.
std::size_t pages_in_line(const Workload& work) {
  constexpr double kSmallModelPages = 2048;
  const double in_view = pages_in_largest_view(work);
  return std::size_t(std::min(in_view, kSmallModelPages * std::cbrt(in_view / kSmallModelPages)));
}

PassCosts pass_costs(const Device& device, Purpose purpose, std::size_t passes_in_flight) {
  return device.kind == DeviceKind::cpu ? cpu::pass_costs(purpose)
                                        : cuda::pass_costs(purpose, passes_in_flight);
}

// The least capacity with which a job works at all, and what that takes.
struct Least {
  Capacity capacity;
  std::uint64_t device_bytes = 0, host_bytes = 0;

  // A CPU's "device" memory is the host's too.
  std::uint64_t host_budget(const Device& device) const {
    return host_bytes + (device.kind == DeviceKind::cpu ? device_bytes : 0);
  }
};

// A photo on its way to a step: its file, its pixels and those of its smaller levels.
std::uint64_t decoding_bytes(const Workload& work) {
  return work.stored_photo_bytes * 3 / 2 + work.photo_bytes;
}

Least least_for(const Device& device, const Workload& work) {
  const bool on_gpu = device.kind != DeviceKind::cpu;
  std::size_t passes =
      on_gpu && work.purpose == Purpose::training
          ? std::clamp<std::size_t>(kPhotoBytesInFlight / (work.photo_bytes + 1), 2, kMaxPassesInFlight)
          : 1;
  if (work.passes_in_batch > 0) passes = std::min(2 * work.passes_in_batch, kMaxPassesInFlight);
  const std::uint64_t page = page_bytes(work.purpose);
  // The host must hold whole regions, of which a line sees about half.
  const std::size_t in_line = pages_in_line(work), lent = std::min(2 * in_line, model_pages(work));
  Capacity capacity{.purpose = work.purpose,
                    .pass = kLeastPass,
                    .passes_in_flight = passes,
                    .device_pages = kLeastDevicePages,
                    .host_pages = std::max(kLeastHostPages, lent)};
  capacity.pass.pages = std::max(capacity.pass.pages, in_line);
  if (work.passes_in_batch > 0) capacity.slots = capacity.pass.pages;
  // A GPU's passes also stage their photos and lists of pages, in buffers that grow a quarter ahead.
  const std::uint64_t lists =
      work.purpose == Purpose::training ? pages_in_view(work) * (sizeof(VisiblePage) + sizeof(PageBound)) : 0;
  const std::uint64_t rays = work.rays * sizeof(LidarRay);
  const std::uint64_t in_flight = passes * (work.photo_bytes + lists + rays) * (on_gpu ? 9 : 4) / 4;
  return {.capacity = capacity,
          .device_bytes = pass_costs(device, work.purpose, passes).of(capacity.pass) +
                          kLeastDevicePages * page + capacity.slots * slot_bytes(work) +
                          (on_gpu ? (passes + 1) * rays : 0),
          .host_bytes = kProgramBytes + (on_gpu ? kGpuDriverHostBytes : 0) +
                        kThreadBytes * tbb::this_task_arena::max_concurrency() + work.other_host_bytes +
                        kPageRecordBytes * model_pages(work) + capacity.host_pages * page +
                        decoding_bytes(work) + in_flight};
}

void check_budget(const char* tier, std::uint64_t bytes, std::uint64_t least) {
  if (bytes >= least) return;
  fail(Status::memory, "the {} memory budget, {} MiB, is too small for this job: it needs at least {} MiB",
       tier, bytes / kMiB, (least + kMiB - 1) / kMiB);
}

// Raises `count` towards `wanted` as far as `spare` bytes allow, and takes them.
template <class Count>
void spend(std::uint64_t& spare, std::uint64_t unit_bytes, Count& count, std::uint64_t wanted) {
  if (wanted <= count || unit_bytes == 0) return;
  const std::uint64_t more = std::min(wanted - count, spare / unit_bytes);
  count += more;
  spare -= more * unit_bytes;
}

PassLimits usual_pass(std::uint64_t spare, const PassCosts& costs, const Workload& work,
                      const PassLimits& least) {
  // No more than the device could hold, each with its share of the buffers.
  const std::uint64_t most =
      spare / (page_bytes(work.purpose) + costs.per_page + kHitsPerPage * costs.per_hit);
  const std::size_t deep = work.has_deep_views ? std::min(std::size_t(pages_in_largest_view(work)), most) : 0;
  const std::size_t pages = std::max(deep, std::min(model_pages(work), kUsualPagesPerTile * work.tiles));
  const std::size_t hits = std::max(kHitsPerPage * deep, kUsualHitsPerTile * work.tiles);
  return {std::max(least.tiles, work.tiles), std::clamp(pages, least.pages, kMostPassPages),
          std::clamp(hits, least.hits, kMostHits)};
}

// A rank has slots for the passes that it blends, and about as many for its shares of the others. With too
// few, batches are cut short. Usual views may take a third of what is spare, and unusual ones a little of the
// rest.
void share_wire(std::uint64_t& spare, const Workload& work, Capacity& capacity) {
  // A small model has too few regions to be shared evenly.
  constexpr std::size_t kSmallModelPages = 8 * kPagesPerTile;
  const auto raise = [&](std::size_t view_pages, std::uint64_t bytes) {
    spend(spare, slot_bytes(work), capacity.slots,
          std::min(work.passes_in_batch * view_pages * 5 / 2, capacity.slots + bytes / slot_bytes(work)));
  };
  raise(pages_in_view(work), spare / 3);
  raise(std::size_t(pages_in_largest_view(work)) + kSmallModelPages, spare / 32);
}

// A usual pass comes first, and its pixels before the rest, since too few would split every view. It leaves
// the pages an eighth at least. It makes do with a third of its splats if a model in training then fits: it
// is better to split a few views than to page for all. The model comes next, and what is left allows for
// unusual views.
void share_device(std::uint64_t spare, const PassCosts& costs, const Workload& work, bool on_gpu,
                  Capacity& capacity) {
  PassLimits& pass = capacity.pass;
  const PassLimits usual = usual_pass(spare, costs, work, pass);
  const std::uint64_t page = page_bytes(work.purpose), least_for_pages = spare / 8;
  spend(spare, costs.per_tile, pass.tiles, std::min(usual.tiles, pass.tiles + spare / 2 / costs.per_tile));
  const std::uint64_t for_pass = costs.of(usual) - costs.of(pass),
                      for_model =
                          (std::max(owned_pages(work), capacity.device_pages) - capacity.device_pages) * page;
  const bool holds_model =
      work.purpose == Purpose::training && !work.has_deep_views && for_model + for_pass / 3 <= spare;
  const std::uint64_t for_pages = holds_model ? for_model : least_for_pages;
  const double share = std::min(1.0, double(spare - for_pages) / double(for_pass + 1));
  const auto towards = [&](std::size_t from, std::size_t to) {
    return from + std::size_t(share * double(to - from));
  };
  spend(spare, costs.per_page, pass.pages, towards(pass.pages, usual.pages));
  spend(spare, costs.per_hit, pass.hits, towards(pass.hits, usual.hits));

  spend(spare, page, capacity.device_pages, owned_pages(work));
  spend(spare, costs.per_tile, pass.tiles, usual.tiles);
  const std::uint64_t photo = work.tiles * kTileSide * kTileSide * sizeof(Rgba8);
  if (work.photos * photo <= std::min(kMostDevicePhotoBytes, spare / kSparePerPhotoByte)) {
    spend(spare, photo, capacity.device_photos, on_gpu ? work.photos : 0);
  }
  spend(spare, costs.per_page, pass.pages, std::min(kMostPassPages, pass.pages + spare / 3 / costs.per_page));
  spend(spare, costs.per_hit, pass.hits, std::min(kMostHits, pass.hits + spare / 4 * 3 / costs.per_hit));
  spend(spare, page, capacity.device_pages, UINT64_MAX);
  capacity.is_resident = capacity.device_pages >= owned_pages(work);
}

PassLimits expected_pass(const Workload& work, const PassLimits& limits) {
  const std::size_t pages = std::min(limits.pages, pages_in_view(work));
  return {std::min(limits.tiles, work.tiles), pages, std::min(limits.hits, kHitsPerPage * pages)};
}

// Pages come before photos, since decoding a photo again costs less than a trip to the disk and back.
void share_host(std::uint64_t spare, const Workload& work, Capacity& capacity) {
  const std::uint64_t threads = tbb::this_task_arena::max_concurrency(), page = page_bytes(work.purpose);
  spend(spare, decoding_bytes(work), capacity.photos_ahead,
        std::min(2 * threads, 1 + spare / 8 / (decoding_bytes(work) + 1)));
  const std::size_t pages = owned_pages(work), in_transit = 3 * std::min(pages, kMaxPagesPerBatch);
  spend(spare, page, capacity.host_pages, pages - std::min(pages, capacity.device_pages) + in_transit);
  spend(spare, 1, capacity.photo_bytes, work.all_photo_bytes);
  spend(spare, page, capacity.host_pages, UINT64_MAX);
}

}  // namespace

Device with_default_budgets(Device device) {
  Budgets& budgets = device.budgets;
  if (!budgets.host_bytes)
    budgets.host_bytes = std::uint64_t(kShareOfFreeHost * double(available_host_bytes()));
  if (!budgets.device_bytes && device.kind != DeviceKind::cpu) {
    budgets.device_bytes = std::uint64_t(kShareOfFreeDevice * double(cuda::available_bytes(device)));
  }
  return device;
}

bool fits_budgets(const Device& device, const Workload& work) {
  const Budgets budgets = with_default_budgets(device).budgets;
  const Least least = least_for(device, work);
  return budgets.device_bytes.value_or(least.device_bytes) >= least.device_bytes &&
         budgets.host_bytes >= least.host_budget(device);
}

Capacity plan_capacity(const Device& device, const Workload& work) {
  const Budgets budgets = with_default_budgets(device).budgets;
  const Least least = least_for(device, work);
  std::uint64_t device_bytes = budgets.device_bytes.value_or(least.device_bytes);
  std::uint64_t host_bytes = budgets.host_bytes.value_or(0);
  check_budget("device", device_bytes, least.device_bytes);
  check_budget("host", host_bytes, least.host_budget(device));
  if (device.kind == DeviceKind::cpu) {
    const std::uint64_t most = host_bytes - least.host_bytes;
    device_bytes = std::min(most, budgets.device_bytes.value_or(std::midpoint(least.device_bytes, most)));
    host_bytes -= device_bytes;
  }

  Capacity capacity = least.capacity;
  std::uint64_t spare = device_bytes - least.device_bytes;
  if (work.passes_in_batch > 0) share_wire(spare, work, capacity);
  share_device(spare, pass_costs(device, work.purpose, capacity.passes_in_flight), work,
               device.kind != DeviceKind::cpu, capacity);
  if (work.purpose == Purpose::training) capacity.expected = expected_pass(work, capacity.pass);
  share_host(host_bytes - least.host_bytes, work, capacity);
  return capacity;
}

}  // namespace msp

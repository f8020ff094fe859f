#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "backend/device.h"
#include "backend/view.h"
#include "core/image.h"
#include "math/rates.h"
#include "math/rebuild.h"

namespace msp {

using PhotoId = std::uint32_t;

enum class Purpose : std::uint8_t { rendering, training };

// How many passes may be submitted and not yet retired.
inline constexpr std::size_t kMaxPassesInFlight = 8;

// The most (splat, tile) pairs in one view, counting each splat's bounding rectangle of tiles.
inline constexpr std::uint64_t kMaxTileHits = std::uint64_t{1} << 28;
// Throws past that limit.
void check_tile_hits(std::uint64_t count);

// One device's memory and kernels. Use it from one thread at a time, through PageCache and Pipeline.
class Backend {
 public:
  virtual ~Backend() = default;

  // Memory. These need every pass to have been retired.

  // Makes slots below `count` valid, keeping what they hold.
  virtual void reserve(std::uint32_t count) = 0;
  // In training, a page with no optimiser rows gets zeros.
  virtual void write_page(Slot slot, const Page& page) = 0;
  // Fills the page's splats, and its optimiser rows if it has any.
  virtual void read_page(Slot slot, Page& page) = 0;
  // The result is valid until the next call.
  virtual std::span<const SurveyRows> survey(std::span<const Slot> slots) = 0;
  // Fills each plan's slot from others, which no plan writes.
  virtual void rebuild(std::span<const PagePlan> plans, const SplitShape& split) = 0;
  virtual PhotoId add_photo(Image photo) = 0;
  // The most memory held at once on the device. 0 for the CPU, whose memory is the host's.
  virtual std::uint64_t peak_device_bytes() const = 0;

  // Stages, in the order of a pass. They may return before the work is done.

  // Turns the view's splats into 2D records. The view must outlive the pass.
  virtual void project(const View& view) = 0;
  // Lists the records that touch each tile of the image, front to back.
  virtual void bin() = 0;
  // Training needs colour alone; rendering gives alpha and depth too.
  virtual void blend(Purpose purpose) = 0;
  // Takes the loss against a photo of the view's size, and its gradient by each pixel.
  virtual void compare(PhotoId photo, float ssim_share) = 0;
  virtual void blend_backward() = 0;
  // Carries each record's gradient back through the projection, and applies Adam.
  virtual void update(const UpdateRates& rates) = 0;
  // Ends a pass, after blend() or after update().
  virtual void submit() = 0;

  // Waits for the oldest pass and returns its mean loss (0 if it took none). Returns nothing if the pass
  // outgrew a buffer: then it and all later ones have changed nothing and are forgotten, and there is room
  // to run them again. If it cannot make room it throws, and they stay forgotten.
  virtual std::optional<float> retire() = 0;
  // Copies out the image of the last pass, which has been retired.
  virtual void read_frame(const Frame& frame) = 0;
};

std::unique_ptr<Backend> make_backend(const Device& device, Purpose purpose);

}  // namespace msp

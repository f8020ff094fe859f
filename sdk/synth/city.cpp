#include "synth/city.h"

#include <algorithm>

#include "core/error.h"
#include "synth/city_world.h"
#include "synth/photograph.h"
#include "synth/survey.h"

namespace msp {
namespace {

constexpr double kMinSquareKilometres = 0.01, kMaxSquareKilometres = 400;
constexpr std::size_t kPointRaysPerView = 2000, kMaxPointRays = std::size_t{1} << 26;

}  // namespace

void synthesise_city(const std::filesystem::path& folder, const CityOptions& options,
                     const Monitor& monitor) {
  if (!(options.square_kilometres >= kMinSquareKilometres &&
        options.square_kilometres <= kMaxSquareKilometres)) {
    fail(Status::argument, "the city's area must be from {} to {} square kilometres, not {}",
         kMinSquareKilometres, kMaxSquareKilometres, options.square_kilometres);
  }
  const double side = 1000 * sqrt(options.square_kilometres);
  const std::uint32_t views = options.views.value_or(synth::survey_view_count(side));
  synth::check_views(views, options.size);

  const int blocks_across = int(std::lround(side / synth::kBlockSide));
  synth::Random random(options.seed);
  const auto cameras = synth::survey_cameras(blocks_across * synth::kBlockSide, views, options.size, random);
  const synth::CityWorld world(options.seed, blocks_across, 1 / cameras[0].lens.fx);
  synth::photograph(world, cameras, synth::kJpeg, std::min(views * kPointRaysPerView, kMaxPointRays), random,
                    folder, monitor);
}

}  // namespace msp

// A scene from the host's arrays.
#include "arguments.h"
#include "handles.h"
#include "scene/page_store.h"
#include "scene/paging.h"
#include "scene/validity.h"

using namespace msp;
using namespace msp::api;

namespace {

std::size_t coefficients(const msp_splats& splats) { return sh_coefficients(int(splats.sh_degree)); }

Splat load_splat(const msp_splats& splats, std::size_t index) {
  const float* q = splats.rotations + 4 * index;
  Splat splat{load3(splats.positions + 3 * index),
              load3(splats.log_scales + 3 * index),
              splats.opacities[index],
              {q[0], q[1], q[2], q[3]}};
  for (std::size_t k = 0; k < coefficients(splats); ++k) {
    splat.sh[k] = load3(splats.sh + 3 * (index * coefficients(splats) + k));
  }
  return splat;
}

std::vector<Page> page_splats(const msp_splats& splats) {
  check_finite(splats.positions, splats.count, 3, "splats->positions");
  check_finite(splats.log_scales, splats.count, 3, "splats->log_scales");
  check_finite(splats.rotations, splats.count, 4, "splats->rotations");
  check_finite(splats.opacities, splats.count, 1, "splats->opacities");
  check_finite(splats.sh, splats.count, 3 * coefficients(splats), "splats->sh");
  std::vector<Placement> placements(splats.count);
  for (std::size_t i = 0; i < placements.size(); ++i) {
    placements[i] = {load3(splats.positions + 3 * i), max_element(load3(splats.log_scales + 3 * i))};
    if (!is_in_range(placements[i].position)) {
      fail(Status::argument, "splat {} is further than {:g} from the origin", i, kMaxCoordinate);
    }
  }
  return make_pages(placements, [&](std::size_t index) { return load_splat(splats, index); });
}

}  // namespace

msp_status msp_scene_create(const msp_context* context, const msp_splats* splats,
                            const msp_scene_options* options, msp_scene** out) {
  return guard_new(out, [&] {
    const msp_splats arrays = read_splats(splats);
    const auto given = read_options<msp_scene_options>(options, MSP_SCENE_OPTIONS_INIT);
    check_range(given.antialiased, 0, 1, "antialiased");
    const Appearance appearance{.sh_degree = int(arrays.sh_degree),
                                .antialiased = given.antialiased == 1,
                                .background = read_background(given.background).value_or(Vec3f{})};
    return msp_scene{context_of(context), std::make_shared<PageStore>(appearance, page_splats(arrays))};
  });
}

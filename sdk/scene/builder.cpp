#include "scene/builder.h"

#include "scene/page_store.h"
#include "scene/paging.h"

namespace msp {

struct SceneBuilder::State {
  std::vector<Splat> splats;
};

SceneBuilder::SceneBuilder(const Workspace&, int) : state_(std::make_unique<State>()) {}
SceneBuilder::~SceneBuilder() = default;

void SceneBuilder::add(std::span<const Splat> splats) {
  state_->splats.insert(state_->splats.end(), splats.begin(), splats.end());
}

std::shared_ptr<const SceneSource> SceneBuilder::finish(SceneTraits traits, const Monitor&) && {
  return std::make_shared<PageStore>(traits.appearance, make_pages(state_->splats),
                                     std::move(traits.training), traits.bytes_read,
                                     std::move(traits.georeference));
}

}  // namespace msp

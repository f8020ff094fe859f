// The drive is the conformance file, whose values are those in drive.json.
#include <cmath>

#include "fixtures.h"

namespace metrosplat::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

constexpr const char* kDrive = MSP_CONFORMANCE "/drive.mscene";

class RebuiltDrive : public testing::Test {
 protected:
  const Context context_{"cpu"};
  const Scene scene_{context_, kDrive};
};

TEST_F(RebuiltDrive, IsCountedInTheScenesInfo) {
  const msp_scene_info info = scene_.info();
  EXPECT_THAT(
      (std::array{info.splats, info.actors, info.actor_splats, info.frames, info.cameras, info.lidars}),
      ElementsAre(5, 2, 5, 3, 1, 1));
  EXPECT_EQ(info.first_time, 0);
  EXPECT_EQ(info.last_time, 3);
}

TEST_F(RebuiltDrive, GivesAnActorAtAnyTime) {
  const msp_actor actor = scene_.actor(1, 2);
  EXPECT_STREQ(actor.name, "camión");
  EXPECT_STREQ(actor.kind, "Truck");
  EXPECT_EQ(actor.splats, 5);
  EXPECT_THAT(actor.size, ElementsAre(4.5, 1.75, 1.5));
  EXPECT_THAT((std::array{actor.appears, actor.leaves}), ElementsAre(0.5, 4));
  EXPECT_THAT(actor.position, Pointwise(DoubleNear(1e-9), {16.5, 2.0, 0.75}));
  EXPECT_THAT(actor.rotation, Pointwise(DoubleNear(1e-9), {0.6, -0.8, 0.0, 0.8, 0.6, 0.0, 0.0, 0.0, 1.0}));
  EXPECT_EQ(actor.present, 1);
  EXPECT_EQ(scene_.actor(1, 0.4).present, 0);
}

TEST_F(RebuiltDrive, RefusesAnActorThatItLacksAndATimeThatIsNoNumber) {
  msp_actor actor = MSP_ACTOR_INIT;
  EXPECT_THAT(msp_scene_get_actor(scene_.get(), 2, 0, &actor), IsRefused("actor"));
  EXPECT_THAT(msp_scene_get_actor(scene_.get(), 0, NAN, &actor), IsRefused("time"));
  EXPECT_THAT(msp_scene_get_actor(scene_.get(), 0, 0, nullptr), IsRefused("NULL"));
  EXPECT_THAT(msp_scene_get_actor(nullptr, 0, 0, &actor), IsRefused("NULL"));
  const Scene plain(context_, MSP_CONFORMANCE "/exact.mscene");
  EXPECT_THAT(msp_scene_get_actor(plain.get(), 0, 0, &actor), IsRefused("actor"));
}

TEST_F(RebuiltDrive, IsFrozenOnlyOnRequest) {
  msp_edit_options edits = MSP_EDIT_OPTIONS_INIT;
  edits.time = 1;
  EXPECT_EQ(Scene(scene_, edits).info().actors, 2);
  edits.freeze = 1;
  const msp_scene_info frozen = Scene(scene_, edits).info();
  EXPECT_THAT((std::array{frozen.splats, frozen.actors, frozen.frames}), ElementsAre(10, 0, 0));
  edits.freeze = 2;
  EXPECT_THAT(status_of([&] { Scene(scene_, edits).info(); }), IsRefused("freeze"));
}

}  // namespace
}  // namespace metrosplat::test

#include "arguments.h"
#include "handles.h"

using namespace msp;
using namespace msp::api;

msp_status msp_scene_get_actor(const msp_scene* scene, uint64_t index, double time, msp_actor* actor) {
  return guard([&] {
    const std::shared_ptr<const RebuiltDrive> drive = source_of(scene).drive();
    need(actor, "actor");
    if (!std::isfinite(time)) fail(Status::argument, "time is {}", time);
    check_index(index, drive ? drive->actors.size() : 0, "actor");
    const Actor& own = drive->actors[index];
    const Rigid pose = own.track.at(time);
    msp_actor result{.name = own.name.c_str(),
                     .kind = own.kind.c_str(),
                     .splats = drive->actor_splats[index],
                     .appears = own.appears,
                     .leaves = own.leaves,
                     .present = own.is_there(time)};
    store3(result.size, own.size);
    store3(result.rotation, pose.rotation.x);
    store3(result.rotation + 3, pose.rotation.y);
    store3(result.rotation + 6, pose.rotation.z);
    store3(result.position, pose.position);
    write_struct(actor, result, "actor");
  });
}

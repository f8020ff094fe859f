#include "simulate/simulation.h"

#include "core/error.h"
#include "simulate/edits.h"
#include "simulate/sensor_effects.h"

namespace msp::simulate {
namespace {

// In metres. Beyond it a shadow is thinner than a pixel.
constexpr float kFurthestShadow = 150;

Motion later(const Motion& motion, double seconds) {
  const auto& [linear, angular] = motion.velocity;
  return {advanced(motion.pose, motion.velocity, seconds),
          {rotation_of(angular * seconds) * linear, angular}};
}

Motion on_track(const Track& track, double time) { return {track.at(time), track.velocity(time)}; }

bool is_round(const Role& role) {
  return role.obstacle && role.obstacle->look.file.empty() && role.obstacle->look.shape != Shape::box;
}

}  // namespace

Simulation::Simulation(const Device& device, std::shared_ptr<const SceneSource> scene, Scenario scenario,
                       const Monitor& monitor)
    : scene_(std::move(scene)),
      recorded_(scene_->drive()),
      scenario_(std::move(scenario)),
      monitor_(monitor),
      studio_(device, *scene_, monitor) {
  if (!recorded_) {
    fail(Status::unsupported,
         "the scene has no drive to simulate: it must be a .mscene that was trained from a driving log");
  }
  set_variant(0);
  for (const std::string& warning : plan_.warnings) monitor_.warn(scenario_.name() + ": " + warning);
}

void Simulation::set_variant(std::uint64_t variant) {
  Plan plan = scenario_.plan(*recorded_, variant);
  blaming(scenario_.name(), [&] { studio_.place_obstacles(plan); });
  if (const std::string fault = plan.drive.fault(); !fault.empty())
    fail(Status::corrupt, "{}: in the drive that it makes, {}", scenario_.name(), fault);
  std::vector<std::vector<Vec3f>> corners(plan.drive.cameras.size());
  std::vector<std::vector<LidarRay>> rays(plan.drive.lidars.size());
  std::ranges::transform(plan.drive.cameras, corners.begin(), corner_rays, &RigCamera::camera);
  std::ranges::transform(plan.drive.lidars, rays.begin(), all_rays);
  variant_ = variant;
  plan_ = std::move(plan);
  corners_ = std::move(corners);
  rays_ = std::move(rays);
  set_time(plan_.drive.frames.front());
}

void Simulation::set_time(double time) {
  time_ = time;
  ego_.reset();
  actors_.clear();
}

Motion Simulation::ego_at(double time) const {
  return ego_ ? later(*ego_, time - time_) : on_track(plan_.drive.ego, time);
}

Motion Simulation::actor_at(std::size_t actor, double time) const {
  if (const auto set = actors_.find(actor); set != actors_.end()) return later(set->second, time - time_);
  return on_track(plan_.drive.actors[actor].track, time);
}

bool Simulation::is_there(std::size_t actor, double time) const {
  return actors_.contains(actor) || plan_.drive.actors[actor].is_there(time);
}

std::uint64_t Simulation::splats_of(std::size_t actor) const {
  const Role& role = plan_.roles[actor];
  return role.obstacle ? role.obstacle->splats : recorded_->actor_splats[role.body - 1];
}

Camera Simulation::on_vehicle(Camera camera, double delay) const {
  camera.time = time_ + delay;
  const Motion ego = ego_at(camera.time);
  return camera.carried(ego.pose, ego.velocity);
}

Camera Simulation::camera(std::size_t index) const {
  const Camera& own = plan_.drive.cameras[index].camera;
  return on_vehicle(own, own.time);
}

Camera Simulation::lidar_camera(std::size_t index) const {
  const Lidar& lidar = plan_.drive.lidars[index];
  return on_vehicle(range_camera(lidar).carried(lidar.mount), lidar.delay);
}

Rigid Simulation::lidar_pose(std::size_t index) const {
  const Lidar& lidar = plan_.drive.lidars[index];
  return ego_at(time_ + lidar.delay).pose * lidar.mount;
}

Simulation::Company Simulation::company_of(const Camera& camera) {
  Company company;
  for (std::size_t index = 0; index < plan_.roles.size(); ++index) {
    if (!is_there(index, camera.time)) continue;
    const auto [pose, velocity] = actor_at(index, camera.time);
    const Role& role = plan_.roles[index];
    NearBox box = near_box(plan_.drive.actors[index].size, pose, velocity, camera);
    box.rounding = std::min(box.half.x, box.half.y) * (is_round(role) ? 1 : 0.3F);
    box.shadow = role.shadow.value_or(actors_.contains(index) ? kUsualShadow : 0);
    box.label = float(index + 1);
    company.boxes.push_back(box);
    company.sightings.push_back({studio_.body_of(role), camera.within(pose, velocity), box.label});
  }
  return company;
}

void Simulation::render_camera(std::size_t index, const CameraOutputs& outputs) {
  const Camera view = camera(index);
  Company company = company_of(view);
  std::erase_if(company.boxes,
                [](const NearBox& box) { return box.shadow == 0 || length(box.centre) > kFurthestShadow; });
  const Effects effects{.boxes = company.boxes,
                        .pixels = pixel_effects(plan_, view),
                        .corners = corners_[index],
                        .photo = outputs.photo};
  studio_.render(view,
                 {.median_depth = outputs.depth,
                  .labels = outputs.labels,
                  .actors = company.sightings,
                  .effects = &effects},
                 plan_.detail_pixels);
}

void Simulation::render_lidar(std::size_t index, const LidarOutputs& outputs) {
  const Camera view = lidar_camera(index);
  Company company = company_of(view);
  std::erase_if(company.boxes, [&](const NearBox& box) {
    return length(box.centre) - length(box.half) - length(box.drift) * view.shutter.duration() > view.range;
  });
  const Effects effects{.boxes = company.boxes,
                        .rays = ray_effects(plan_, index, view),
                        .ray_count = rays_[index].size(),
                        .returns = outputs.returns,
                        .return_labels = outputs.labels};
  studio_.render(view, {.actors = company.sightings, .rays = rays_[index], .effects = &effects}, 0,
                 plan_.drive.lidars[index].least_range);
}

}  // namespace msp::simulate

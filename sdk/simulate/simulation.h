// A rebuilt drive, changed by a scenario, at one time.
#pragma once

#include "backend/effects.h"
#include "simulate/scenario.h"
#include "simulate/studio.h"

namespace msp::simulate {

// Where the vehicle or an actor is, and how it moves.
struct Motion {
  Rigid pose;
  Velocity velocity;
};

// Any output may be null, or lie on the device. Labels are one more than the index of an actor, or 0.
struct CameraOutputs {
  Rgba8* photo = nullptr;
  float* depth = nullptr;  // As Frame::median_depth.
  float* labels = nullptr;
};
struct LidarOutputs {
  LidarReturn* returns = nullptr;  // For each of all_rays().
  float* labels = nullptr;
};

class Simulation {
 public:
  // It starts at the first frame of the first variant. The monitor must outlive it.
  Simulation(const Device& device, std::shared_ptr<const SceneSource> scene, Scenario scenario,
             const Monitor& monitor);

  const Scenario& scenario() const { return scenario_; }
  const SceneSource& scene() const { return *scene_; }
  const Drive& recorded() const { return *recorded_; }
  const Plan& plan() const { return plan_; }
  std::uint64_t variant() const { return variant_; }
  double time() const { return time_; }

  // Goes to its first frame. After a failure the last one still stands.
  void set_variant(std::uint64_t variant);
  // That of a frame, to which each sensor adds its delay. It undoes the next two.
  void set_time(double time);
  // In place of the plan's. Around the time, it keeps its velocity.
  void set_ego(const Motion& motion) { ego_ = motion; }
  void set_actor(std::size_t actor, const Motion& motion) { actors_[actor] = motion; }

  Motion ego() const { return ego_at(time_); }
  Motion actor(std::size_t actor) const { return actor_at(actor, time_); }
  bool is_there(std::size_t actor, double time) const;
  std::uint64_t splats_of(std::size_t actor) const;
  // In the world.
  Camera camera(std::size_t index) const;
  Camera lidar_camera(std::size_t index) const;
  Rigid lidar_pose(std::size_t index) const;
  std::size_t ray_count(std::size_t lidar) const { return rays_[lidar].size(); }

  void render_camera(std::size_t index, const CameraOutputs& outputs);
  void render_lidar(std::size_t index, const LidarOutputs& outputs);

 private:
  // The actors that are there at a sensor's time.
  struct Company {
    std::vector<Sighting> sightings;
    std::vector<NearBox> boxes;
  };

  Motion ego_at(double time) const;
  Motion actor_at(std::size_t actor, double time) const;
  Camera on_vehicle(Camera camera, double delay) const;
  Company company_of(const Camera& camera);

  std::shared_ptr<const SceneSource> scene_;
  std::shared_ptr<const RebuiltDrive> recorded_;
  Scenario scenario_;
  const Monitor& monitor_;
  Studio studio_;

  std::uint64_t variant_ = 0;
  Plan plan_;
  std::vector<std::vector<Vec3f>> corners_;  // Of each camera.
  std::vector<std::vector<LidarRay>> rays_;  // Of each lidar.

  double time_ = 0;
  std::optional<Motion> ego_;
  std::map<std::size_t, Motion> actors_;
};

}  // namespace msp::simulate

// A drive round a bend in a walled yard, worked out in closed form.
#pragma once

#include "capture/drive_writer.h"
#include "fixtures.h"

namespace msp::test {

inline constexpr double kPi = 3.14159265358979323846;

Mat3d yaw_matrix(double angle);
void expect_near(const Vec3d& a, const Vec3d& b, double tolerance);
void expect_near(const Rigid& a, const Rigid& b, double tolerance);

// At 10 m/s and half a radian a second, from the origin along x.
Rigid vehicle_at(double time);

// Five frames, two cameras of which one looks left, a lidar, a car that passes and one that is parked.
Drive bend_drive();

// How far a point is from the yard's nearest wall or its floor.
double miss_of_yard(const Vec3d& point);
// A whole turn that faces forward at `time`, laser by laser as KITTI stores them.
std::vector<LidarPoint> sweep_of_yard(const Lidar& lidar, double time);

// Writes all its photos and sweeps, and gives the drive's own folder.
std::filesystem::path write_drive(const std::filesystem::path& folder, const Drive& drive,
                                  const std::optional<Georeference>& georeference = {});

// How many of the points lie within the actor's box at the sweep's time.
std::size_t points_in_box(const Sweep& sweep, const Actor& actor);
// How many of them land on the photo, without regard to motion and with OpenCV's origin.
std::size_t points_on_photo(const Sweep& sweep, const Camera& camera);
std::uint64_t points_of(const Capture& capture);

// Replaces the first occurrence, which must exist.
void replace_in(const std::filesystem::path& file, const std::string& from, const std::string& to);

}  // namespace msp::test

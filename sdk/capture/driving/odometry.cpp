#include "capture/driving/odometry.h"

#include <Eigen/SparseCholesky>

#include "capture/eigen.h"
#include "capture/neighbours.h"
#include "core/parallel.h"
#include "core/shared_progress.h"
#include "scene/quantile.h"

namespace msp {
namespace {

constexpr const char* kStage = "aligning sweeps";
// Each sweep is matched with those that come so many before it.
constexpr std::array<std::size_t, 3> kGaps{1, 2, 4};
constexpr std::size_t kProbes = 1500, kSurfacePoints = 40000, kNeighbours = 20;

using Vector6 = Eigen::Matrix<double, 6, 1>;  // A turn and a shift, along a sweep's own axes.
using Vector12 = Eigen::Matrix<double, 12, 1>;
using Matrix12 = Eigen::Matrix<double, 12, 12>;

// A point of an earlier sweep over a flat patch of a later one, each in its own sweep's frame.
struct Match {
  Vec3f point, centre, normal;
};

struct Link {
  std::size_t earlier = 0, later = 0;
  std::vector<Match> matches;
};

// At most so many of its points, where they lay in the lidar's frame at the sweep's time.
std::vector<Vec3d> unwound(const Sweep& sweep, const Lidar& lidar, std::size_t most) {
  const std::vector<LidarPoint> points = sweep.read();
  std::vector<Vec3d> positions;
  for (std::size_t i = 0; i < points.size(); i += 1 + points.size() / most) {
    if (length(points[i].position) > lidar.least_range)
      positions.push_back(sweep.pose.to_body(in_world(points[i], sweep, lidar).position));
  }
  return positions;
}

std::vector<Match> matches_of(std::span<const Vec3d> probes, const Rigid& to_later,
                              std::span<const Vec3d> surface, const Neighbours& neighbours) {
  // Metres, and ratios of a patch's variances. One laser's line has no normal.
  constexpr double kReach = 0.3, kMostThickness = 0.06, kLeastWidth = 0.04;
  std::vector<Match> matches;
  Eigen::Matrix3Xd patch(3, kNeighbours);
  for (const Vec3d& probe : probes) {
    const auto near = neighbours.nearest<kNeighbours>(to_later(probe));
    if (near.count < kNeighbours || near.squares[0] > kReach * kReach) continue;
    for (Eigen::Index i = 0; i < patch.cols(); ++i) patch.col(i) = to_eigen(surface[near.indices[i]]);
    const auto axes = principal_axes(patch);
    const Eigen::Vector3d& variances = axes.eigenvalues();
    if (variances[0] < kMostThickness * variances[1] && variances[1] > kLeastWidth * variances[2]) {
      matches.push_back({cast<float>(probe), cast<float>(vector_of(patch.rowwise().mean())),
                         cast<float>(vector_of(axes.eigenvectors().col(0)))});
    }
  }
  return matches;
}

std::vector<Link> find_links(std::span<const Sweep> sweeps, const Lidar& lidar, const Monitor& monitor) {
  SharedProgress progress(monitor, kStage, sweeps.size(), 2);
  std::vector<std::vector<Vec3d>> probes(sweeps.size());
  for_each_index(kStage, sweeps.size(), [&](std::size_t i) {
    probes[i] = unwound(sweeps[i], lidar, kProbes);
    progress.step();
  });
  std::vector<Link> links(sweeps.size() * kGaps.size());
  for_each_index(kStage, sweeps.size(), [&](std::size_t later) {
    const std::vector<Vec3d> surface = unwound(sweeps[later], lidar, kSurfacePoints);
    const Neighbours neighbours(surface);
    for (std::size_t gap = 0; gap < kGaps.size() && kGaps[gap] <= later; ++gap) {
      const std::size_t earlier = later - kGaps[gap];
      links[later * kGaps.size() + gap] = {
          earlier, later,
          matches_of(probes[earlier], sweeps[later].pose.inverse() * sweeps[earlier].pose, surface,
                     neighbours)};
    }
    progress.step();
  });
  std::erase_if(links, [](const Link& link) { return link.matches.empty(); });
  return links;
}

// Point-to-plane least squares over all the sweeps' poses at once.
class Alignment {
 public:
  Alignment(std::span<const Sweep> sweeps, std::vector<Link> links)
      : sweeps_(sweeps), links_(std::move(links)), changes_(Eigen::VectorXd::Zero(6 * std::ssize(sweeps))) {}

  Rigid change_of(std::size_t sweep) const {
    const Vector6 change = changes_.segment<6>(6 * Eigen::Index(sweep));
    return {rotation_of(vector_of(change.head<3>())), vector_of(change.tail<3>())};
  }

  double median_miss() const {
    std::vector<double> misses;
    for (const Link& link : links_) {
      const Rigid to_later = motion_of(link);
      for (const Match& match : link.matches) misses.push_back(abs(miss_of(match, to_later)));
    }
    return misses.empty() ? 0 : quantile_of(misses, 0.5);
  }

  // A step of Gauss and Newton's. Cauchy's weights, for misses of about `scale`, leave out what moved.
  void improve(double scale) {
    terms_.clear();
    gradient_.setZero(changes_.size());
    for (const Link& link : links_) add_link(link, scale);
    add_trust();
    Eigen::SparseMatrix<double> hessian(changes_.size(), changes_.size());
    hessian.setFromTriplets(terms_.begin(), terms_.end());
    changes_ -=
        Eigen::SimplicialLDLT<decltype(hessian), Eigen::Lower, Eigen::NaturalOrdering<int>>(hessian).solve(
            gradient_);
  }

 private:
  Rigid motion_of(const Link& link) const {
    return (sweeps_[link.later].pose * change_of(link.later)).inverse() * sweeps_[link.earlier].pose *
           change_of(link.earlier);
  }

  static double miss_of(const Match& match, const Rigid& to_later) {
    return dot(to_later(cast<double>(match.point)) - cast<double>(match.centre), cast<double>(match.normal));
  }

  void add_link(const Link& link, double scale) {
    const Rigid to_later = motion_of(link);
    Matrix12 hessian = Matrix12::Zero();
    Vector12 gradient = Vector12::Zero(), slope;
    for (const Match& match : link.matches) {
      const Vec3d point = cast<double>(match.point), normal = cast<double>(match.normal),
                  own = normal * to_later.rotation;
      slope << to_eigen(cross(point, own)), to_eigen(own), to_eigen(cross(normal, to_later(point))),
          -to_eigen(normal);
      const double miss = miss_of(match, to_later), weight = 1 / (1 + miss * miss / (scale * scale));
      hessian += (weight * slope).lazyProduct(slope.transpose());
      gradient += weight * miss * slope;
    }
    const auto place = [&](int i) { return int(6 * (i < 6 ? link.earlier : link.later)) + i % 6; };
    for (int row = 0; row < 12; ++row) {
      gradient_[place(row)] += gradient[row];
      for (int column = 0; column <= row; ++column)
        terms_.emplace_back(place(row), place(column), hessian(row, column));
    }
  }

  // In the log's own poses, and more so in its motion from each sweep to the next.
  void add_trust() {
    // As so many matches, which for a turn are so many metres away.
    constexpr double kInPose = 2, kInMotion = 30, kArm = 10;
    for (int i = 0; i < changes_.size(); ++i) {
      const double unit = i % 6 < 3 ? kArm * kArm : 1, weight = i < 6 ? 0 : kInMotion * unit;
      terms_.emplace_back(i, i, kInPose * unit + weight);
      gradient_[i] += kInPose * unit * changes_[i];
      if (i < 6) continue;
      terms_.emplace_back(i - 6, i - 6, weight);
      terms_.emplace_back(i, i - 6, -weight);
      gradient_[i] += weight * (changes_[i] - changes_[i - 6]);
      gradient_[i - 6] -= weight * (changes_[i] - changes_[i - 6]);
    }
  }

  std::span<const Sweep> sweeps_;
  std::vector<Link> links_;
  Eigen::VectorXd changes_, gradient_;
  std::vector<Eigen::Triplet<double>> terms_;  // Of the Hessian's lower half.
};

}  // namespace

std::optional<AlignedTrack> align_sweeps(const Drive& drive, std::span<const Sweep> sweeps,
                                         const Monitor& monitor) {
  // Within a centimetre, a fit would follow the noise of ranges and the curve of surfaces.
  constexpr double kLeastMiss = 0.01, kMostShareLeft = 0.9;
  const Lidar& lidar = drive.lidars[sweeps.front().lidar];
  Alignment alignment(sweeps, find_links(sweeps, lidar, monitor));
  AlignedTrack result{.miss_before = alignment.median_miss()};
  if (result.miss_before < kLeastMiss) return {};
  for (const double scale : {0.2, 0.1, 0.05, 0.03, 0.02, 0.02, 0.02, 0.02}) alignment.improve(scale);
  result.miss_after = alignment.median_miss();
  if (!(result.miss_after < kMostShareLeft * result.miss_before)) return {};
  for (std::size_t frame = 0, sweep = 0; frame < drive.frames.size(); ++frame) {
    if (sweep + 1 < sweeps.size() && sweeps[sweep + 1].frame <= frame) ++sweep;
    const double time = drive.frames[frame] + lidar.delay;
    result.ego.keys.push_back(
        {time, drive.ego.at(time) * lidar.mount * alignment.change_of(sweep) * lidar.mount.inverse()});
  }
  return result;
}

}  // namespace msp

#include "scene/bounds_tree.h"

#include <algorithm>

namespace msp {
namespace {

// An opaque splat fades below the least alpha that is drawn, 1/255, at 3.33 sigma.
constexpr double kReachInSigmas = 3.34;
// The same for the screen-space filter, whose sigma is 0.55 pixels.
constexpr double kFilterReachPixels = 2;

}  // namespace

BoundsTree::BoundsTree(std::span<const PageRecord> pages) {
  nodes_.reserve(2 * pages.size());
  if (!pages.empty()) add(pages, 0);
}

BoundsTree::Node BoundsTree::add(std::span<const PageRecord> pages, std::uint32_t first_page) {
  const std::size_t index = nodes_.size();
  nodes_.emplace_back();
  Node node{.first_page = first_page, .page_count = std::uint32_t(pages.size())};
  if (pages.size() == 1) {
    node.centres = pages[0].centres();
    node.reach = kReachInSigmas * std::exp(double{pages[0].bound.max_log_scale});
  } else {
    const std::uint32_t half = node.page_count / 2;
    const Node lower = add(pages.first(half), first_page);
    const Node upper = add(pages.subspan(half), first_page + half);
    node.centres = lower.centres;
    node.centres.include(upper.centres);
    node.reach = std::max(lower.reach, upper.reach);
  }
  return nodes_[index] = node;
}

bool BoundsTree::may_see(const Camera& camera, double near_plane, const Node& node) {
  const Mat3d& rotation = camera.pose.rotation;
  const Vec3d half = node.centres.size() * 0.5;
  const OrientedBox box{
      rotation * (node.centres.centre() - camera.pose.position),
      {rotation * Vec3d{half.x, 0, 0}, rotation * Vec3d{0, half.y, 0}, rotation * Vec3d{0, 0, half.z}}};
  return std::visit(
      [&](const auto& lens) {
        return lens.may_see(camera.size, box, node.reach, near_plane, kFilterReachPixels);
      },
      camera.lens);
}

}  // namespace msp

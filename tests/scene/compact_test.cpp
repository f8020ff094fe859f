// The compact encoding, and the levels of detail that a save builds.
#include <map>

#include "scene/fixtures.h"
#include "scene/mscene/reader.h"
#include "scene/paging.h"

namespace msp::test {
namespace {

std::shared_ptr<const SceneSource> compacted(const SceneSource& scene) {
  return open_mscene(in_memory(mscene_bytes(scene, Keeping::compact)));
}

double degrees_between(const Quat<float>& a, const Quat<float>& b) {
  const Mat3d p = rotation_matrix(Quat<double>{a.w, a.x, a.y, a.z}),
              q = rotation_matrix(Quat<double>{b.w, b.x, b.y, b.z});
  const double trace = dot(p.x, q.x) + dot(p.y, q.y) + dot(p.z, q.z);
  return std::acos(std::min((trace - 1) / 2, 1.0)) * 180 / M_PI;
}

double largest_difference(const Vec3f& a, const Vec3f& b) {
  return std::max(max_element(a - b), max_element(b - a));
}

TEST(CompactFile, KeepsEachSplatToItsStepsAtEveryDegreeAndFarFromTheOrigin) {
  for (int degree = 0; degree <= 3; ++degree) {
    std::vector<Splat> splats = random_splats(3000, degree);
    for (Splat& splat : splats) splat.position = splat.position + Vec3d{5e5, 4e6, 0};
    const PageStore scene({degree}, make_pages(splats));
    std::map<std::uint64_t, Page> originals;
    for (Page& page : all_pages(scene)) originals.emplace(page.record.id, std::move(page));
    const auto file = compacted(scene);
    ASSERT_EQ(file->summary().splats, splats.size());
    for (const Page& page : all_pages(*file)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane) {
        const Splat found = page.splat(lane), wanted = originals.at(page.record.id).splat(lane);
        ASSERT_LT(length(found.position - wanted.position), 20.0 / 256);
        ASSERT_LT(largest_difference(found.log_scale, wanted.log_scale), 0.0501);
        ASSERT_NEAR(sigmoid(found.opacity), sigmoid(wanted.opacity), 0.016);
        ASSERT_LT(degrees_between(found.rotation, wanted.rotation), 1.6);
        for (std::size_t k = 0; k < found.sh.size(); ++k)
          ASSERT_LT(largest_difference(found.sh[k], wanted.sh[k]), k == 0 ? 0.047 : 0.063) << k;
      }
    }
  }
}

TEST(CompactFile, OfExtremeOrEqualSplatsIsSoundAtEveryLevel) {
  std::vector<Splat> extreme = random_splats(9000, 1);
  for (std::size_t i = 0; i < extreme.size(); i += 50) {
    const float huge = i % 100 == 0 ? FLT_MAX : -FLT_MAX;
    extreme[i].opacity = extreme[i + 1].sh[i % 4].x = extreme[i + 2].log_scale.y = huge;
    extreme[i + 3].rotation = {0, 0, 0, 0};
    extreme[i + 4].rotation.x = huge;
    extreme[i + 5].position.z = huge > 0 ? 1e17 : -1e17;
  }
  for (const std::vector<Splat>& splats : {extreme, std::vector<Splat>(9000, extreme.back())}) {
    for (const Keeping keeping : {Keeping::exact, Keeping::compact}) {
      const auto file = in_memory(mscene_bytes(PageStore({1}, make_pages(splats)), keeping));
      EXPECT_EQ(verify_mscene(file, {}).problems, std::vector<std::string>{});
      EXPECT_EQ(open_mscene(file)->summary().levels, 2);
    }
  }
}

TEST(Grain, IsThePhotosPixelAtTheSplatsAndOutlivesTheirRecord) {
  TrainingRecord record{.downscale = 2};
  // 1000 away, where a pixel spans 2.
  record.views.push_back({"a", {{100, 100}, {500, 500, 50, 50}}});
  record.views[0].camera.pose.position = {0, 0, -1000};
  const auto trained = compacted(PageStore({}, make_pages(random_splats(600, 0)), record));
  for (const Page& page : all_pages(*compacted(PageStore({}, all_pages(*trained)))))
    EXPECT_NEAR(page.record.grain, 4, 0.05);
  for (const Page& page : all_pages(*compacted(random_scene(600, {})))) EXPECT_EQ(page.record.grain, 0);
}

}  // namespace
}  // namespace msp::test

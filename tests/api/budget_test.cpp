#include "fixtures.h"

namespace metrosplat::test {
namespace {

msp_context_options on_cpu() {
  msp_context_options options = MSP_CONTEXT_OPTIONS_INIT;
  options.device = "cpu";
  return options;
}

msp_benchmark_city_options city_of(std::uint64_t splats) {
  return {.struct_size = sizeof(msp_benchmark_city_options), .splats = splats, .downscale = 10};
}

TEST(Budgets, ThatAreNotPositiveAreRefusedByName) {
  const auto create = [](auto field, std::int64_t value) {
    msp_context_options options = on_cpu();
    options.*field = value;
    return status_of([&] { Context(options).device(); });
  };
  EXPECT_THAT(create(&msp_context_options::device_memory, 0), IsRefused("device_memory"));
  EXPECT_THAT(create(&msp_context_options::host_memory, -2), IsRefused("host_memory"));
}

TEST(Budgets, ASpillFolderIsTriedAtOnceAndLeftEmpty) {
  const TempFolder folder;
  const std::string spill = folder / "spill";
  msp_context_options options = on_cpu();
  options.spill_folder = spill.c_str();
  EXPECT_THAT(status_of([&] { Context(options).device(); }), FailsWith(MSP_ERROR_IO, spill));
  std::filesystem::create_directory(spill);
  const Capture photos(Context(options), city_of(1));
  EXPECT_TRUE(std::filesystem::is_empty(spill));
}

TEST(BenchmarkCities, AreSavedWithTheBoundsThatTheyClaim) {
  const TempFolder folder;
  const Context context("cpu");
  const Scene city(context, city_of(40'000));
  city.save(folder / "city.mscene");
  EXPECT_EQ(Verification(context, folder / "city.mscene").info().problems, 0);
  const Scene saved(context, folder / "city.mscene");
  EXPECT_EQ(saved.info().splats, 40'000);
  const msp_scene_info claimed = city.info(), found = saved.info();
  EXPECT_THAT(found.bounds_min, testing::ElementsAreArray(claimed.bounds_min));
  EXPECT_THAT(found.bounds_max, testing::ElementsAreArray(claimed.bounds_max));
  EXPECT_THAT(status_of([&] { Scene(context, city_of(0)).info(); }), IsRefused("splats"));
  EXPECT_THAT(status_of([&] { Scene(context, city_of(1ULL << 40)).info(); }), IsRefused("splats"));
}

}  // namespace
}  // namespace metrosplat::test

// The rules that hold across the whole C API.
#include <dlfcn.h>
#include <elf.h>
#include <malloc.h>

#include <cmath>
#include <cstring>
#include <span>
#include <thread>

#include "fixtures.h"

namespace metrosplat::test {
namespace {

// A host built against a later header.
template <class T>
struct Longer {
  explicit Longer(const T& value) : known(value) { known.struct_size = sizeof(Longer); }
  T known;
  std::uint64_t later = 0;
};

void count_release(void* count) { ++*static_cast<int*>(count); }

TEST(UserData, OfAContextIsGivenBackOnceItsLastHandleHasGone) {
  int releases = 0;
  msp_context_options options = MSP_CONTEXT_OPTIONS_INIT;
  options.device = "abacus";
  options.user_data = &releases;
  options.release = count_release;
  msp_context* context = nullptr;
  EXPECT_NE(msp_context_create(&options, &context), MSP_OK);
  options.device = "cpu";
  ASSERT_EQ(msp_context_create(&options, &context), MSP_OK);
  msp_scene* scene = nullptr;
  ASSERT_EQ(msp_scene_create_benchmark_city(context, nullptr, &scene), MSP_OK);
  msp_context_release(context);
  EXPECT_EQ(releases, 0);
  msp_scene_release(scene);
  EXPECT_EQ(releases, 1);
}

TEST(UserData, OfASourceIsGivenBackOnceNoSceneReadsFromIt) {
  const TempFolder folder;
  const Context context("cpu");
  Scene(context, random_splats(10, 0).view()).save(folder / "a.mscene");
  static std::string stored;
  stored = msp::test::read_bytes(folder / "a.mscene");
  int releases = 0;
  msp_source source = MSP_SOURCE_INIT;
  source.read = [](void*, std::uint64_t offset, void* buffer, std::uint64_t length) {
    std::memcpy(buffer, stored.data() + offset, length);
    return 0;
  };
  source.user_data = &releases;
  source.release = count_release;
  source.size = 10;
  EXPECT_THROW(Scene(context, source), Error);
  source.size = stored.size();
  {
    const Scene merged(context, Scene(context, source), Scene(context, random_splats(5, 0).view()));
    EXPECT_EQ(releases, 0);
  }
  EXPECT_EQ(releases, 1);
}

TEST(Version, OfTheLibraryIsTheHeaders) {
  EXPECT_EQ(version(), std::to_string(MSP_VERSION_MAJOR) + "." + std::to_string(MSP_VERSION_MINOR) + "." +
                           std::to_string(MSP_VERSION_PATCH));
}

TEST(Structs, ASizeThatWasNeverSetIsRefused) {
  for (const std::uint64_t size : {0UL, sizeof(msp_context_options) - 8, 0xCDCDCDCDCDCDCDCD}) {
    const msp_context_options options{.struct_size = size};
    msp_context* context = nullptr;
    EXPECT_THAT(msp_context_create(&options, &context), IsRefused("struct_size"));
  }
  msp_device_info info{};
  EXPECT_THAT(msp_device_get_info(0, &info), IsRefused("struct_size"));
  EXPECT_EQ(info.id, nullptr);
}

TEST(Structs, UnknownInputFieldsAreAcceptedOnlyIfZero) {
  const TempFolder folder;
  Longer<msp_save_options> options(MSP_SAVE_OPTIONS_INIT);
  EXPECT_EQ(msp_scene_check_save_path((folder / "a.ply").c_str(), &options.known), MSP_OK);
  options.later = 1;
  EXPECT_THAT(msp_scene_check_save_path((folder / "a.ply").c_str(), &options.known),
              IsRefused("does not know"));
  const msp_open_options reserved{.struct_size = sizeof reserved, .reserved = 1};
  EXPECT_THAT(status_of([&] { Scene(Context("cpu"), folder / "a.ply", reserved); }), IsRefused("reserved"));
}

TEST(Structs, UnknownOutputFieldsAreZeroedAndTheSizeIsKept) {
  Longer<msp_device_info> info(MSP_DEVICE_INFO_INIT);
  info.later = 7;
  ASSERT_EQ(msp_device_get_info(0, &info.known), MSP_OK);
  EXPECT_STREQ(info.known.id, "cpu");
  EXPECT_EQ(info.known.struct_size, sizeof info);
  EXPECT_EQ(info.later, 0);
}

// Calls a function with good arguments but for one NULL pointer, for each pointer in turn.
template <class... Parameters>
void expect_null_refused(const char* name, msp_status (*function)(Parameters...),
                         std::type_identity_t<Parameters>... arguments) {
  for (std::size_t target = 0; target < sizeof...(Parameters); ++target) {
    std::tuple<Parameters...> spoilt(arguments...);
    std::size_t index = 0;
    bool changed = false;
    const auto spoil = [&]<class T>(T& argument) {
      if constexpr (std::is_pointer_v<T>) {
        if (index == target) changed = std::exchange(argument, nullptr) != nullptr;
      }
      ++index;
    };
    std::apply([&](auto&... each) { (spoil(each), ...); }, spoilt);
    if (!changed) continue;
    EXPECT_THAT(std::apply(function, spoilt), IsRefused("NULL")) << name << ", argument " << target;
  }
}
#define EXPECT_NULL_REFUSED(function, ...) expect_null_refused(#function, function, __VA_ARGS__)

// Somewhere for a call to put a result.
template <class T>
T* slot() {
  static T value{};
  if constexpr (!std::is_scalar_v<T>) value.struct_size = sizeof(T);
  return &value;
}

TEST(Arguments, EveryPointerIsCheckedForNull) {
  const TempFolder folder;
  const Context owner("cpu");
  const Capture photos = tiny_capture(owner, folder / "capture");
  Trainer fitting(owner, photos, tiny_training(1));
  const std::string file = folder / "a.mscene", place = folder / "capture";
  fitting.save(file, {.struct_size = sizeof(msp_save_options), .checkpoint = 1});
  const Scene model(owner, file);
  const Renderer drawing(owner, model);
  const Evaluation scores(owner, model, photos);
  const Verification report(owner, file);
  const CaptureBuilder building;
  const Splats arrays = random_splats(1, 0);
  const msp_splats splats = arrays.view();
  const msp_camera camera = front_camera();
  std::vector<float> values(3 * 32 * 24);
  const std::vector<std::uint8_t> bytes(values.size());
  const msp_frame frame{sizeof frame, 32 * 24, values.data(), nullptr, values.data()};
  const msp_photo photo{sizeof photo, "a", bytes.data(), bytes.size(), 3};
  msp_context* context = owner.get();
  msp_capture* capture = photos.get();
  msp_scene* scene = model.get();
  msp_trainer* trainer = fitting.get();
  const char* path = file.c_str();

  EXPECT_NULL_REFUSED(msp_device_get_count, slot<std::uint64_t>());
  EXPECT_NULL_REFUSED(msp_device_get_info, 0, slot<msp_device_info>());
  EXPECT_NULL_REFUSED(msp_device_get_links, 0, slot<msp_device_links>());
  EXPECT_NULL_REFUSED(msp_machine_get_info, slot<msp_machine_info>());
  EXPECT_NULL_REFUSED(msp_machine_get_numa_node, 0, slot<msp_numa_node>());
  EXPECT_NULL_REFUSED(msp_context_create, nullptr, slot<msp_context*>());
  EXPECT_NULL_REFUSED(msp_context_get_device, context, slot<msp_device_info>());
  EXPECT_NULL_REFUSED(msp_camera_downscale, slot<msp_camera>(), 1);
  EXPECT_NULL_REFUSED(msp_capture_open, context, place.c_str(), nullptr, slot<msp_capture*>());
  EXPECT_NULL_REFUSED(msp_capture_get_info, capture, slot<msp_capture_info>());
  EXPECT_NULL_REFUSED(msp_capture_get_name, capture, 0, slot<const char*>());
  EXPECT_NULL_REFUSED(msp_capture_get_path, capture, 0, slot<const char*>());
  EXPECT_NULL_REFUSED(msp_capture_get_camera, capture, 0, slot<msp_camera>());
  EXPECT_NULL_REFUSED(msp_capture_builder_create, slot<msp_capture_builder*>());
  EXPECT_NULL_REFUSED(msp_capture_builder_add_photo, building.get(), &photo, &camera);
  EXPECT_NULL_REFUSED(msp_capture_builder_add_points, building.get(), splats.positions, bytes.data(), 1);
  const msp_georeference georeference{sizeof georeference, "EPSG:4978", {1, 0, 0, 0, 1, 0, 0, 0, 1}, {}, 1};
  EXPECT_NULL_REFUSED(msp_capture_builder_add_lidar, building.get(), splats.positions, nullptr, 1);
  EXPECT_NULL_REFUSED(msp_capture_builder_set_georeference, building.get(), &georeference);
  EXPECT_NULL_REFUSED(msp_georeference_locate, &georeference, splats.positions, slot<msp_place>());
  EXPECT_NULL_REFUSED(msp_capture_get_georeference, capture, slot<msp_georeference>());
  EXPECT_NULL_REFUSED(msp_scene_get_georeference, scene, slot<msp_georeference>());
  EXPECT_NULL_REFUSED(msp_context_write_orthophoto, context, scene, path, nullptr, nullptr,
                      slot<msp_ortho_info>());
  EXPECT_NULL_REFUSED(msp_capture_builder_build, building.get(), slot<msp_capture*>());
  EXPECT_NULL_REFUSED(msp_scene_open, context, path, nullptr, slot<msp_scene*>());
  const std::string stored = msp::test::read_bytes(file);
  const msp_source source{sizeof source, "a", stored.size(), stored.data()};
  EXPECT_NULL_REFUSED(msp_scene_open_source, context, &source, nullptr, slot<msp_scene*>());
  EXPECT_NULL_REFUSED(msp_scene_select_tiles, scene, &camera, nullptr, slot<std::uint64_t>(), 1,
                      slot<std::uint64_t>());
  EXPECT_NULL_REFUSED(msp_renderer_get_info, drawing.get(), slot<msp_renderer_info>());
  EXPECT_NULL_REFUSED(msp_scene_create, context, &splats, nullptr, slot<msp_scene*>());
  EXPECT_NULL_REFUSED(msp_scene_edit, scene, nullptr, slot<msp_scene*>());
  EXPECT_NULL_REFUSED(msp_scene_merge, context, scene, scene, slot<msp_scene*>());
  EXPECT_NULL_REFUSED(msp_scene_get_info, scene, slot<msp_scene_info>());
  EXPECT_NULL_REFUSED(msp_scene_get_training, scene, slot<msp_training_info>());
  EXPECT_NULL_REFUSED(msp_scene_get_tile, scene, 0, slot<msp_tile_info>());
  EXPECT_NULL_REFUSED(msp_scene_read_tile, scene, 0, &splats);
  EXPECT_NULL_REFUSED(msp_scene_get_orbit_camera, scene, 0, slot<msp_camera>());
  EXPECT_NULL_REFUSED(msp_scene_save, scene, path, nullptr);
  EXPECT_NULL_REFUSED(msp_scene_check_save_path, path, nullptr);
  EXPECT_NULL_REFUSED(msp_verification_create, context, path, slot<msp_verification*>());
  EXPECT_NULL_REFUSED(msp_verification_get_info, report.get(), slot<msp_verification_info>());
  EXPECT_NULL_REFUSED(msp_verification_get_problem, report.get(), 0, slot<const char*>());
  EXPECT_NULL_REFUSED(msp_renderer_create, context, scene, slot<msp_renderer*>());
  EXPECT_NULL_REFUSED(msp_renderer_render, drawing.get(), &camera, nullptr, &frame);
  EXPECT_NULL_REFUSED(msp_frame_write_colour_png, &frame, 32, 24, path);
  EXPECT_NULL_REFUSED(msp_frame_write_depth_png, &frame, 32, 24, path, 1);
  EXPECT_NULL_REFUSED(msp_trainer_create, context, capture, nullptr, slot<msp_trainer*>());
  EXPECT_NULL_REFUSED(msp_trainer_resume, context, capture, scene, nullptr, slot<msp_trainer*>());
  EXPECT_NULL_REFUSED(msp_trainer_refine, context, capture, scene, nullptr, slot<msp_trainer*>());
  EXPECT_NULL_REFUSED(msp_trainer_run, trainer, 1);
  EXPECT_NULL_REFUSED(msp_trainer_get_info, trainer, slot<msp_trainer_info>());
  EXPECT_NULL_REFUSED(msp_trainer_get_traffic, trainer, slot<msp_traffic>());
  EXPECT_NULL_REFUSED(msp_trainer_render, trainer, &camera, nullptr, &frame);
  EXPECT_NULL_REFUSED(msp_trainer_snapshot, trainer, slot<msp_scene*>());
  EXPECT_NULL_REFUSED(msp_trainer_save, trainer, path, nullptr);
  EXPECT_NULL_REFUSED(msp_evaluation_create, context, scene, capture, nullptr, slot<msp_evaluation*>());
  EXPECT_NULL_REFUSED(msp_evaluation_get_info, scores.get(), slot<msp_evaluation_info>());
  EXPECT_NULL_REFUSED(msp_evaluation_get_view, scores.get(), 0, slot<msp_view_score>());
  EXPECT_NULL_REFUSED(msp_context_synth_object, context, place.c_str(), nullptr);
  EXPECT_NULL_REFUSED(msp_context_synth_city, context, place.c_str(), nullptr);
  EXPECT_NULL_REFUSED(msp_context_synth_drive, context, place.c_str(), nullptr);
  EXPECT_NULL_REFUSED(msp_scene_create_benchmark_city, context, nullptr, slot<msp_scene*>());
  EXPECT_NULL_REFUSED(msp_capture_create_benchmark_city, context, nullptr, slot<msp_capture*>());
  EXPECT_EQ(msp_scene_accepts_path(nullptr), 0);

  EXPECT_THAT(status_of([&] { photos.name(8); }), IsRefused("no photo 8"));
  EXPECT_THAT(status_of([&] { model.tile(model.info().tiles); }), IsRefused("no tile"));
  EXPECT_THAT(status_of([&] { scores.view(1); }), IsRefused("no view 1"));
  EXPECT_THAT(status_of([&] { report.problem(0); }), IsRefused("no problem 0"));
}

TEST(Arguments, CamerasThatMakeNoSenseAreRefusedByField) {
  const Context context("cpu");
  Renderer renderer(context, Scene(context, random_splats(10, 0).view()));
  const auto draw = [&](auto spoil) {
    msp_camera camera = front_camera();
    spoil(camera);
    Frame frame;
    return status_of([&] { renderer.render(camera, frame); });
  };
  EXPECT_THAT(draw([](msp_camera& camera) { camera.width = 0; }), IsRefused("width"));
  EXPECT_THAT(draw([](msp_camera& camera) { camera.height = MSP_MAX_IMAGE_SIDE + 1; }), IsRefused("height"));
  EXPECT_THAT(draw([](msp_camera& camera) { camera.lens = 99; }), IsRefused("lens"));
  EXPECT_THAT(draw([](msp_camera& camera) { camera.parameters[1] = -40; }), IsRefused("focal"));
  EXPECT_THAT(draw([](msp_camera& camera) { camera.parameters[2] = NAN; }), IsRefused("parameters[2]"));
  EXPECT_THAT(draw([](msp_camera& camera) { camera.parameters[4] = 0.1; }), IsRefused("parameters"));
  EXPECT_THAT(draw([](msp_camera& camera) { camera.position[0] = INFINITY; }), IsRefused("position"));
  EXPECT_THAT(draw([](msp_camera& camera) { camera.rotation[0] = 2; }), IsRefused("rotation"));
  EXPECT_THAT(draw([](msp_camera& camera) { camera.rotation[8] = -1; }), IsRefused("mirror"));
}

TEST(Arguments, ExtremeButFiniteCamerasAndSplatsGiveFiniteImages) {
  const Context context("cpu");
  Splats splats = random_splats(300, 1);
  for (std::size_t i = 0; i < 30; ++i) splats.log_scales[i] = i % 2 == 0 ? 1e30F : -1e30F;
  splats.positions[100] = 1e18;
  splats.opacities[50] = 3e38F;
  std::fill_n(&splats.rotations[4 * 60], 4, 0.0F);
  Renderer renderer(context, Scene(context, splats.view()));
  for (const double value : {1e-300, 1e-20, 1e20, 1e300}) {
    for (int field = 0; field < 7; ++field) {
      msp_camera camera = front_camera();
      (field < 4 ? camera.parameters[field] : camera.position[field - 4]) = value;
      Frame frame;
      renderer.render(camera, frame);
      EXPECT_TRUE(std::ranges::all_of(frame.colour(), [](float x) { return std::isfinite(x); }))
          << "field " << field << " at " << value;
    }
  }
}

TEST(Errors, AFailureClearsTheHandleAndLeavesOtherThreadsMessagesAlone) {
  const Context context("cpu");
  int anything = 0;
  auto* scene = reinterpret_cast<msp_scene*>(&anything);
  const msp_status status = msp_scene_open(context.get(), "absent.mscene", nullptr, &scene);
  EXPECT_EQ(scene, nullptr);
  std::thread([] {
    EXPECT_STREQ(msp_last_error(), "");
    EXPECT_THAT(msp_device_get_count(nullptr), IsRefused("count"));
  }).join();
  EXPECT_THAT(status, FailsWith(MSP_ERROR_IO, "absent.mscene"));
}

TEST(Errors, AFailureOnAWorkerThreadComesBackAsAStatus) {
  const TempFolder folder;
  const Context context("cpu");
  const Capture capture = tiny_capture(context, folder.path());
  for (std::uint64_t photo = 0; photo < 8; ++photo) {
    std::filesystem::resize_file(folder / "images" / capture.name(photo), 200);
  }
  EXPECT_THAT(status_of([&] { Trainer(context, capture).run(); }), FailsWith(MSP_ERROR_CORRUPT, ".png"));
}

TEST(Errors, AGpuThatIsAskedForIsNeverReplacedByTheCpu) {
  EXPECT_THAT(status_of([] { Context("cuda:99").device(); }), FailsWith(MSP_ERROR_DEVICE, "cuda:99"));
  EXPECT_THAT(status_of([] { Context("abacus").device(); }), IsRefused("abacus"));
  EXPECT_STREQ(Context("auto").device().id, devices().size() > 1 ? devices()[1].id : "cpu");
}

TEST(Library, ExportsOnlyTheCFunctions) {
  Dl_info where{};
  ASSERT_NE(dladdr(msp_version(), &where), 0);
  const std::string file = msp::test::read_bytes(where.dli_fname);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(file.data());
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(&file[header.e_shoff]), header.e_shnum);
  const Elf64_Shdr& table = *std::ranges::find(sections, SHT_DYNSYM, &Elf64_Shdr::sh_type);
  std::vector<std::string> exported;
  for (const Elf64_Sym& symbol : std::span(reinterpret_cast<const Elf64_Sym*>(&file[table.sh_offset]),
                                           table.sh_size / table.sh_entsize)) {
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) continue;
    exported.emplace_back(&file[sections[table.sh_link].sh_offset + symbol.st_name]);
  }
  EXPECT_THAT(exported, testing::Contains("msp_scene_open"));
  EXPECT_THAT(exported, testing::Each(testing::StartsWith("msp_")));
}

TEST(Handles, OutliveThoseTheyWereMadeFrom) {
  const TempFolder folder;
  std::uint64_t reports = 0;
  std::optional<Trainer> trainer;
  {
    const Context context("cpu", nullptr,
                          [&](const char*, std::uint64_t, std::uint64_t) { return ++reports != 0; });
    trainer.emplace(context, tiny_capture(context, folder / "capture"), tiny_training(3));
  }
  reports = 0;
  trainer->run();
  EXPECT_EQ(reports, 3);
  const Scene scene = trainer->snapshot();
  trainer.reset();
  scene.save(folder / "a.mscene");
  EXPECT_EQ(Scene(Context("cpu"), folder / "a.mscene").training().steps, 3);
}

TEST(Handles, AHundredRoundsOfCreateUseAndReleaseLeaveMemoryAndFilesFlat) {
  const TempFolder folder;
  tiny_capture(Context("cpu"), folder / "capture");
  const auto round = [&] {
    const Context context("cpu");
    const Capture capture(context, folder / "capture");
    Trainer trainer(context, capture, tiny_training(2));
    trainer.run(1);
    trainer.save(folder / "a.mscene");
    const Scene scene(context, folder / "a.mscene");
    EXPECT_GT(Evaluation(context, scene, capture).info().psnr, 0);
    context.cancel();
    EXPECT_EQ(status_of([&] { Trainer(context, capture).run(); }), MSP_ERROR_CANCELLED);
  };
  const auto heap_bytes = [] { return double(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const auto open_files = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  round();
  const auto files = open_files();
  // A leak grows the heap in every batch. The caches of worker threads grow it only until they are full.
  double least_growth = HUGE_VAL;
  for (int batch = 0; batch < 10; ++batch) {
    const double before = heap_bytes();
    for (int count = 0; count < 10; ++count) round();
    least_growth = std::min(least_growth, heap_bytes() - before);
  }
  EXPECT_LT(least_growth, 1000);
  EXPECT_EQ(open_files(), files);
}

}  // namespace
}  // namespace metrosplat::test

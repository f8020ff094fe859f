// Holds the stand-alone reader and the SDK to format/conformance, whose README describes the JSON.
#include <gmock/gmock.h>
#include <mscene.h>

#include <bit>
#include <nlohmann/json.hpp>
#include <sstream>

#include "scene/fixtures.h"
#include "scene/mscene/reader.h"
#include "support/errors.h"
#include "support/files.h"

namespace msp::test {
namespace {

using Json = nlohmann::json;

const std::filesystem::path kFolder = MSP_CONFORMANCE;

std::string file_of(const std::string& name) { return read_bytes(kFolder / (name + ".mscene")); }
Json expected_of(const std::string& name) { return Json::parse(read_bytes(kFolder / (name + ".json"))); }

template <class T>
Json json_of(const Vec3<T>& v) {
  return {v.x, v.y, v.z};
}
Json json_of(const fb::Vec3d* v) { return {v->x(), v->y(), v->z()}; }

// Null if `read` succeeds.
Json refusal_of(const std::function<void()>& read) {
  try {
    read();
  } catch (const ::mscene::Refusal& refusal) {
    return refusal.kind == ::mscene::Refusal::corrupt ? "corrupt" : "unsupported";
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::StartsWith("sample: "));
    if (error.status() != Status::corrupt && error.status() != Status::version) throw;
    return error.status() == Status::corrupt ? "corrupt" : "unsupported";
  }
  return nullptr;
}

class StandAlone {
 public:
  explicit StandAlone(const std::string& file) : stream_(file) {}

  Json scene() const {
    const fb::Root& root = *reader_.root();
    std::uint64_t tiles = 0, splats = 0;
    for (const ::mscene::Entry& entry : top()) {
      tiles += entry.tiles;
      splats += entry.splats;
    }
    Json place;
    if (const fb::Georeference* own = root.georeference()) {
      place = {{"crs", own->crs()->str()},
               {"rotation", {json_of(own->row_x()), json_of(own->row_y()), json_of(own->row_z())}},
               {"translation", json_of(own->translation())},
               {"scale", own->scale()}};
    }
    const fb::Vec3f& background = *root.background();
    return {{"tiles", tiles},
            {"splats", splats},
            {"sh_degree", root.sh_degree()},
            {"antialiased", root.antialiased()},
            {"background", {background.x(), background.y(), background.z()}},
            {"near_plane", root.near_plane()},
            {"checkpoint", root.checkpoint()},
            {"georeference", place}};
  }

  std::vector<::mscene::Entry> top() const { return reader_.entries(); }
  std::vector<::mscene::Entry> children(const ::mscene::Entry& entry) { return reader_.children(entry); }

  static Json describe(const ::mscene::Entry& entry) {
    return {{"level", entry.level}, {"first_tile", entry.first_tile},
            {"tiles", entry.tiles}, {"count", entry.tile ? entry.splats : entry.merged_splats},
            {"min", entry.min},     {"max", entry.max},
            {"reach", entry.reach}, {"error", entry.error}};
  }

  Json own(const ::mscene::Entry& entry) {
    const ::mscene::Tile tile = reader_.splats(entry);
    Json found;
    for (const auto& [id, count, origin, grain] : tile.pages)
      found["pages"].push_back({{"id", id}, {"count", count}, {"origin", origin}, {"grain", grain}});
    for (std::size_t i = 0; i < tile.centres.size(); ++i) {
      std::vector<double> values(tile.centres[i].begin(), tile.centres[i].end());
      values.resize(row::count(reader_.root()->sh_degree()));
      for (std::size_t r = 3; r < tile.rows.size(); ++r) values.at(r) = tile.rows[r][i];
      found["splats"].push_back(values);
    }
    return found;
  }

 private:
  std::istringstream stream_;
  ::mscene::Reader reader_{stream_};
};

class Sdk {
 public:
  explicit Sdk(const std::string& file) : scene_(open_mscene(in_memory(file))) {}

  Json scene() const {
    const SceneSummary& summary = scene_->summary();
    const auto& [sh_degree, antialiased, background, near_plane] = summary.appearance;
    Json place;
    if (const auto& own = summary.georeference) {
      place = {{"crs", own->crs},
               {"rotation", {json_of(own->rotation.x), json_of(own->rotation.y), json_of(own->rotation.z)}},
               {"translation", json_of(own->translation)},
               {"scale", own->scale}};
    }
    return {{"tiles", summary.tiles},
            {"splats", summary.splats},
            {"sh_degree", sh_degree},
            {"antialiased", antialiased},
            {"background", json_of(background)},
            {"near_plane", near_plane},
            {"checkpoint", summary.has_optimiser},
            {"georeference", place}};
  }

  std::vector<Branch> top() const { return scene_->branches({}); }
  std::vector<Branch> children(const Branch& branch) const {
    return branch.id.level > 0 ? scene_->branches(branch.id) : std::vector<Branch>();
  }

  static Json describe(const Branch& branch) {
    return {{"level", branch.id.level},
            {"first_tile", branch.id.first_tile},
            {"tiles", branch.tiles},
            {"count", branch.own.splats},
            {"min", json_of(branch.own.centres.min)},
            {"max", json_of(branch.own.centres.max)},
            {"reach", branch.own.reach},
            {"error", branch.error}};
  }

  Json own(const Branch& branch) const {
    if (branch.own.splats == 0) return nullptr;
    Json found;
    for (const Page& page : scene_->read_branch(branch.id)) {
      const PageRecord& record = page.record;
      found["pages"].push_back({{"id", record.id},
                                {"count", record.count},
                                {"origin", json_of(record.origin)},
                                {"grain", record.grain}});
      for (std::uint32_t lane = 0; lane < record.count; ++lane) {
        Json values = json_of(page.splat(lane).position);
        for (int r = 3; r < row::count(scene_->summary().appearance.sh_degree); ++r)
          values.push_back((*page.splats)[r][lane]);
        found["splats"].push_back(std::move(values));
      }
    }
    return found;
  }

 private:
  std::shared_ptr<const SceneSource> scene_;
};

template <class Reader, class Entry>
void walk(Reader& reader, const Entry& entry, std::vector<Json>& all) {
  Json found = reader.describe(entry);
  std::vector<Entry> children;
  const Json index_refusal = refusal_of([&] { children = reader.children(entry); });
  found["children"] = index_refusal.is_null() ? Json(children.size()) : index_refusal;
  if (const Json refusal = refusal_of([&] { found["own"] = reader.own(entry); }); !refusal.is_null())
    found["own"] = refusal;
  all.push_back(std::move(found));
  for (const Entry& child : children) walk(reader, child, all);
}

void expect_entry(Json found, Json expected) {
  SCOPED_TRACE(expected.value("about", "a sound entry"));
  expected.erase("about");
  if (found["own"].is_object() && expected["own"].is_object()) {
    const Json all = std::exchange(found["own"]["splats"], {});
    for (const auto& listed : expected["own"]["splats"].items())
      found["own"]["splats"][listed.key()] = all.at(std::stoul(listed.key()));
  }
  EXPECT_TRUE(found == expected) << "to mend it: " << Json::diff(found, expected).dump().substr(0, 500);
}

template <class Reader>
void expect_conformance(const std::string& name) {
  const Json expected = expected_of(name);
  std::optional<Reader> reader;
  ASSERT_EQ(refusal_of([&] { reader.emplace(file_of(name)); }), expected.value("refusal", Json()));
  if (!reader) return;
  EXPECT_EQ(reader->scene(), expected.at("scene"));
  std::vector<Json> entries;
  for (const auto& entry : reader->top()) walk(*reader, entry, entries);
  ASSERT_EQ(entries.size(), expected.at("entries").size());
  for (std::size_t i = 0; i < entries.size(); ++i) expect_entry(entries[i], expected["entries"][i]);
}

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(kFolder)) {
    if (file.path().extension() == ".mscene") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class Conformance : public testing::TestWithParam<std::string> {};

TEST_P(Conformance, OfTheStandAloneReader) { expect_conformance<StandAlone>(GetParam()); }
TEST_P(Conformance, OfTheSdk) { expect_conformance<Sdk>(GetParam()); }

INSTANTIATE_TEST_SUITE_P(Files, Conformance, testing::ValuesIn(case_names()), [](const auto& each) {
  std::string name = each.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(FrozenFiles, AnUnknownEssentialChunkIsNamed) {
  const std::string file = file_of("later-essential-chunk");
  EXPECT_THAT([&] { return StandAlone(file).scene(); },
              testing::ThrowsMessage<::mscene::Refusal>(testing::HasSubstr("\"actors\"")));
  EXPECT_TRUE(fails_with(Status::version, "\"actors\"", [&] { open_mscene(in_memory(file)); }));
}

TEST(FrozenFiles, BothReadersFindTheOptimisersState) {
  const Json expected = expected_of("checkpoint").at("resuming").at("optimiser");
  std::istringstream stream(file_of("checkpoint"));
  ::mscene::Reader reader(stream);
  const auto scene = open_mscene(in_memory(stream.str()));
  ASSERT_EQ(expected.size(), 2);
  for (std::size_t tile = 0; tile < expected.size(); ++tile) {
    EXPECT_EQ(Json(reader.optimiser(reader.entries().at(tile)).value()), expected[tile]);
    Json rows;
    for (const Page& page : scene->read_tile(tile, WithOptimiser::yes)) {
      for (int r = 0; r < optimiser_row::count; ++r) {
        for (const float value : std::span((*page.optimiser)[r]).first(page.record.count))
          rows[r].push_back(value);
      }
    }
    EXPECT_EQ(rows, expected[tile]);
  }
}

TEST(FrozenFiles, TheSdkFindsTheRecordOfTraining) {
  const TrainingRecord record = open_mscene(in_memory(file_of("checkpoint")))->training().value();
  Json views;
  for (const auto& [name, camera, adjustment] : record.views) {
    const auto& [right, down, forward] = camera.pose.rotation;
    views.push_back(
        {{"name", name},
         {"width", camera.size.width},
         {"height", camera.size.height},
         {"pose", {json_of(right), json_of(down), json_of(forward), json_of(camera.pose.position)}},
         {"lens", int(camera.lens.model)},
         {"parameters", {camera.lens.fx, camera.lens.fy, camera.lens.cx, camera.lens.cy}},
         {"adjustment", std::bit_cast<std::array<float, 32>>(adjustment)}});
  }
  const Json found{{"step", record.step},
                   {"steps", record.steps},
                   {"max_splats", record.max_splats},
                   {"seed", record.seed},
                   {"holdout", record.holdout},
                   {"downscale", record.downscale},
                   {"views", views},
                   {"refining", record.refining},
                   {"ssim_share", record.ssim_share},
                   {"view_window", record.view_window},
                   {"round_step", record.round.step},
                   {"round_first_page_id", record.round.first_page_id},
                   {"round_split_tension", record.round.split_tension},
                   {"round_prunes_hidden", record.round.prunes_hidden},
                   {"fits_exposure", record.remedies.exposure},
                   {"refines_poses", record.remedies.poses},
                   {"robust", record.remedies.robust},
                   {"sky", record.remedies.sky}};
  EXPECT_EQ(found, expected_of("checkpoint").at("resuming").at("training"));
}

TEST(FrozenFiles, TheSdkFindsTheDrive) {
  const Json expected = expected_of("drive").at("drive");
  const auto scene = open_mscene(in_memory(file_of("drive")));
  const RebuiltDrive& drive = *scene->drive();
  EXPECT_EQ(Json(drive.frames), expected.at("frames"));
  const auto& [name, camera] = drive.cameras.at(0);
  EXPECT_EQ((Json{{"name", name},
                  {"delay", camera.time},
                  {"readout", {camera.shutter.across, camera.shutter.down}},
                  {"exposure", camera.shutter.exposure},
                  {"position", json_of(camera.pose.position)}}),
            expected.at("camera"));
  const Lidar& lidar = drive.lidars.at(0);
  EXPECT_EQ((Json{{"name", lidar.name},
                  {"delay", lidar.delay},
                  {"elevations", lidar.elevations},
                  {"azimuths", {lidar.least_azimuth, lidar.most_azimuth, lidar.azimuth_step}},
                  {"period", lidar.period},
                  {"ranges", {lidar.least_range, lidar.most_range}}}),
            expected.at("lidar"));
  Json actors;
  for (const Actor& actor : drive.actors) actors.push_back(Json::array({actor.name, actor.kind}));
  EXPECT_EQ(actors, expected.at("actors"));
  for (const Json& own : expected.at("poses")) {
    const Rigid pose = drive.actors.at(1).track.at(own[0]);
    EXPECT_LT(length(pose.position - Vec3d{own[1], own[2], own[3]}), 1e-9) << own;
    EXPECT_LT(length(pose.rotation * Vec3d{1, 0, 0} - Vec3d{own[4], own[5], 0}), 1e-9) << own;
  }
  EXPECT_EQ(drive.actor_splats, (std::vector<std::uint64_t>{0, 5}));
  for (std::size_t tile = 0; tile < 2; ++tile) {
    const Json& own = expected.at("tiles").at(tile);
    std::size_t index = 0;
    for (const Page& page : drive.read_actor(1)->read_tile(tile, WithOptimiser::no)) {
      for (std::uint32_t lane = 0; lane < page.record.count; ++lane, ++index) {
        const Splat splat = page.splat(lane);
        EXPECT_EQ(Json(splat.position.x), own.at("splats").at(std::to_string(index))[0]);
        EXPECT_EQ(Json(splat.echo), (Json{own.at("echoes")[0][index], own.at("echoes")[1][index]}));
      }
    }
    EXPECT_EQ(index, own.at("splats").size());
  }
}

}  // namespace
}  // namespace msp::test

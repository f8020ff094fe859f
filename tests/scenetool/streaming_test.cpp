// Drawing and editing part of a scene, from a file or a web server.
#include "support/range_server.h"
#include "tool.h"

namespace msp::test {
namespace {

using nlohmann::json;

class SavedCity : public testing::Test {
 protected:
  SavedCity() {
    run_json({"bench", "flight", "--splats", "360k", "-o", city_, "--downscale", "40", "--seconds", "0.01"});
  }

  std::string path(const char* name) const { return folder_ / name; }
  Arguments render(const std::string& scene, const char* output, const char* detail) const {
    return {"render", scene, "-o", path(output), "--orbit", "1", "--downscale", "40", "--detail", detail};
  }

  TempFolder folder_;
  const std::string city_ = path("city.mscene");
};

TEST_F(SavedCity, ASmallPictureFromAServerReadsLittleAndIsTheFilesOwn) {
  const RangeServer server(read_bytes(city_));
  const std::uintmax_t size = std::filesystem::file_size(city_);
  EXPECT_EQ(run_json({"info", server.url()}).at("splats"), 360000);
  EXPECT_EQ(server.bytes_sent(), 16384);

  const json coarse = run_json(render(server.url(), "remote", "1"));
  EXPECT_EQ(coarse.at("bytes_read"), server.bytes_sent() - 16384);
  run_json(render(city_, "local", "1"));
  EXPECT_EQ(read_bytes(folder_ / "remote/orbit_0000.png"), read_bytes(folder_ / "local/orbit_0000.png"));
  EXPECT_GT(run_json(render(city_, "finest", "0")).at("bytes_read"), size * 2 / 3);
  EXPECT_LT(coarse.at("bytes_read"), size / 3);
}

TEST_F(SavedCity, AServersFaultsAreRetriedOrNamed) {
  std::string bytes = read_bytes(city_);
  RangeServer server(bytes);
  server.set_fault(RangeServer::Fault::drops, 2);
  EXPECT_EQ(run_json({"verify", server.url()}).at("ok"), true);
  server.set_fault(RangeServer::Fault::ignores_ranges);
  EXPECT_THAT(run(render(server.url(), "out", "0")),
              testing::AllOf(Exits(1, server.url()), Exits(1, "range")));
  server.set_fault(RangeServer::Fault::none);
  bytes[20000] ^= 1;
  server.replace(bytes);
  EXPECT_THAT(run(render(server.url(), "out", "0")), testing::AllOf(Exits(1, "tile"), Exits(1, "checksum")));
}

TEST_F(SavedCity, ConvertCropsThenThinsThenMovesIt) {
  run_json({"convert", city_, path("part.mscene"), "--transform", "2,0,0,1000, 0,2,0,0, 0,0,2,0",
            "--sh-degree", "1", "--max-splats", "3k", "--crop", "0,-inf,-20,30,inf,20"});
  const json part = run_json({"info", path("part.mscene")});
  EXPECT_EQ(part.at("splats"), 3000);
  EXPECT_EQ(part.at("sh_degree"), 1);
  for (const auto& [side, x, z] : {std::tuple("min", 1000, -40), std::tuple("max", 1060, 40)}) {
    EXPECT_NEAR(part.at("bounds").at(side).at(0).get<double>(), x, 1);
    EXPECT_NEAR(part.at("bounds").at(side).at(2).get<double>(), z, 1);
  }
  for (const auto& [option, text] : {std::pair("--crop", "0,0,0,1,1"),
                                     {"--crop", "0,0,0,1,1,nan"},
                                     {"--transform", "1,0,0,0,1,0,0,0,1"},
                                     {"--sh-degree", "4"},
                                     {"--max-splats", "0"},
                                     {"--encoding", "small"}}) {
    EXPECT_THAT(run({"convert", city_, path("bad.mscene"), option, text}), Exits(2, option)) << text;
  }
  EXPECT_THAT(run({"convert", city_, path("bad.mscene"), "--transform", "1,0,0,0,0,2,0,0,0,0,1,0"}).err,
              testing::HasSubstr("scale"));
  EXPECT_FALSE(std::filesystem::exists(path("bad.mscene")));
}

}  // namespace
}  // namespace msp::test

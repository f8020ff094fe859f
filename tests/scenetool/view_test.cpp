// The server and the exported site. tests/viewer tests the page.
#include <httplib.h>

#include <csignal>
#include <thread>

#include "tool.h"

namespace msp::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// A scenetool that is serving.
struct Server {
  explicit Server(const Arguments& arguments, const Arguments& options = {"--port", "0"})
      : process(with(with(arguments, options), {"--no-open", "--json"})),
        address(process.await_line("viewing at ")),
        port(std::stoi(address.substr(address.rfind(':') + 1))),
        client(address.substr(0, address.size() - 1)) {
    client.set_url_encode(false);
  }

  httplib::Response get(const std::string& path, const httplib::Headers& headers = {}) {
    const httplib::Result result = client.Get(path, headers);
    if (!result) throw std::runtime_error(path + ": " + to_string(result.error()));
    return *result;
  }
  httplib::Response range(const std::string& bytes) {
    return get("/scene.mscene", {{"Range", "bytes=" + bytes}});
  }
  json view(const std::string& query = "") { return json::parse(get("/view.json" + query).body); }
  Outcome stop() {
    process.signal(SIGINT);
    return process.wait();
  }

  Process process;
  std::string address;
  int port;
  httplib::Client client;
};

class View : public WithCapture {
 protected:
  View() { run_json(train({"--steps", "2", "--checkpoint", checkpoint_})); }

  json info_of_served(Server& server, const std::string& name = "scene.mscene") {
    write_bytes(path("served.mscene"), server.get('/' + name).body);
    return run_json({"info", path("served.mscene")});
  }

  const std::string checkpoint_ = path("checkpoint.mscene");
};

TEST_F(View, ListensOnOneLoopbackAddressByDefaultAndStopsOnCtrlC) {
  Server server({"view", scene_}, {});
  EXPECT_THAT(server.address, StartsWith("http://127.0.0.1:"));
  // A server on every address would have taken the port of this one too.
  Server beside({"view", scene_}, {"--host", "127.0.0.2", "--port", std::to_string(server.port)});
  EXPECT_EQ(beside.get("/").status, 200);
  EXPECT_EQ(server.range("0-99").status, 206);
  const Outcome outcome = server.stop();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.json(), (json{{"address", server.address}, {"bytes_served", 100}}));
}

TEST_F(View, TakesAnotherPortIfTheUsualIsBusyButNotIfOneWasAskedFor) {
  const Server first({"view", scene_}, {}), second({"view", scene_}, {});
  EXPECT_NE(first.port, second.port);
  const std::string port = std::to_string(first.port);
  EXPECT_THAT(run({"view", scene_, "--no-open", "--port", port}), Exits(1, "cannot listen on port " + port));
}

TEST_F(View, ServesRangesOfTheFile) {
  const std::string file = read_bytes(scene_), size = std::to_string(file.size());
  Server server({"view", scene_});
  const httplib::Response part = server.range("16384-16483");
  EXPECT_EQ(part.status, 206);
  EXPECT_EQ(part.get_header_value("Content-Range"), "bytes 16384-16483/" + size);
  EXPECT_EQ(part.body, file.substr(16384, 100));
  EXPECT_EQ(server.range("-7").body, file.substr(file.size() - 7));
  EXPECT_TRUE(server.range("5-").body == file.substr(5));
  EXPECT_TRUE(server.range("5-99999999999").body == file.substr(5));
  EXPECT_TRUE(server.range("0-1,5-6").body == file);
  EXPECT_TRUE(server.get("/scene.mscene").body == file);
  EXPECT_EQ(server.client.Head("/scene.mscene")->get_header_value("Content-Length"), size);
  for (const std::string& bad :
       {size + '-', std::string("9-3"), std::string("-0"), std::string(30, '9') + '-'})
    EXPECT_EQ(server.range(bad).status, 416) << bad;
}

TEST_F(View, ShowsThatTheFileWasReplacedOrRemoved) {
  Server server({"view", scene_});
  const std::string tag = server.range("0-9").get_header_value("ETag");
  const httplib::Headers if_same{{"Range", "bytes=0-9"}, {"If-Range", tag}};
  EXPECT_EQ(server.get("/scene.mscene", if_same).status, 206);
  run_json({"convert", scene_, scene_, "--encoding", "compact"});
  const httplib::Response changed = server.get("/scene.mscene", if_same);
  EXPECT_EQ(changed.status, 200);
  EXPECT_NE(changed.get_header_value("ETag"), tag);
  EXPECT_TRUE(changed.body == read_bytes(scene_));
  fs::remove(scene_);
  EXPECT_EQ(server.range("0-9").status, 404);
}

TEST_F(View, ServesOnlyThePageAndTheScene) {
  Server server({"view", scene_});
  EXPECT_THAT(server.get("/?detail=2").body, HasSubstr("<canvas"));
  EXPECT_THAT(server.get("/viewer.js").get_header_value("Content-Type"), StartsWith("text/javascript"));
  const std::string around = "/../" + folder_.path().filename().string() + "/checkpoint.mscene";
  for (const std::string& other : Arguments{"/checkpoint.mscene", "/capture/", checkpoint_, around})
    EXPECT_EQ(server.get(other).status, 404) << other;
  EXPECT_EQ(server.client.Delete("/scene.mscene")->status, 405);
  EXPECT_EQ(server.get("/scene.mscene", {{"Host", "LocalHost:1"}}).status, 200);
  EXPECT_EQ(server.get("/scene.mscene", {{"Host", "localhost.example"}}).status, 403);
}

TEST_F(View, NeverTakesTheBodyOfARefusedRequestForAnother) {
  Server server({"view", scene_});
  const std::string body = "GET /scene.mscene HTTP/1.1\r\nHost: localhost\r\n\r\n";
  for (const std::string host : {"other.example", "localhost"}) {
    const int link = socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in to{AF_INET, htons(std::uint16_t(server.port)), {htonl(INADDR_LOOPBACK)}};
    ASSERT_EQ(connect(link, reinterpret_cast<const sockaddr*>(&to), sizeof to), 0);
    const auto say = [&](const std::string& text) { send(link, text.data(), text.size(), MSG_NOSIGNAL); };
    say("POST / HTTP/1.1\r\nHost: " + host + "\r\nContent-Length: " + std::to_string(body.size()) +
        "\r\n\r\n");
    std::string heard;
    for (char next = 0; recv(link, &next, 1, 0) == 1; heard += next) {
      if (heard.empty()) say(body);
    }
    close(link);
    EXPECT_THAT(heard, StartsWith("HTTP/1.1 40"));
    EXPECT_THAT(heard, testing::Not(HasSubstr("200 OK")));
  }
  EXPECT_EQ(server.stop().json()["bytes_served"], 0);
}

TEST_F(View, NeverExportsOverItsOwnScene) {
  const std::string before = read_bytes(scene_);
  EXPECT_THAT(run({"view", scene_, "--export", folder_.path()}), Exits(2, "would write over"));
  EXPECT_TRUE(read_bytes(scene_) == before);
}

TEST_F(View, ConvertsWhatThePageCannotStream) {
  run_json({"convert", scene_, path("Día \"1\".PLY")});
  const json splats = run_json({"info", scene_})["splats"];
  for (const std::string& input : {checkpoint_, path("Día \"1\".PLY")}) {
    Server server({"view", input});
    EXPECT_EQ(server.view()["title"], fs::path(input).stem().string());
    const json served = info_of_served(server);
    EXPECT_EQ(served["splats"], splats);
    EXPECT_EQ(served["checkpoint"], false);
    EXPECT_EQ(server.stop().status, 0);
  }
}

TEST_F(View, RefusesABadSceneBeforeItServes) {
  write_bytes(path("bad.mscene"), "not a scene");
  EXPECT_THAT(run({"view", path("bad.mscene"), "--no-open", "--port", "0"}), Exits(1, "bad.mscene"));
  EXPECT_THAT(run({"view", scene_, "--export", path("site"), "--port", "0"}), Exits(2, "--port"));
}

TEST_F(View, ExportsASiteThatAHostCanReadAndKeepsItIfTheNextFails) {
  const fs::path site = path("web/site");
  const json result = run_json({"view", scene_, "--export", site});
  const std::string scene = read_bytes(site / "scene.mscene");
  EXPECT_EQ(result["scene_bytes"], scene.size());
  EXPECT_LT(scene.size(), fs::file_size(scene_) / 2);
  EXPECT_EQ(run_json({"verify", site / "scene.mscene"})["splats"], run_json({"info", scene_})["splats"]);
  EXPECT_THAT(read_bytes(site / "licences.txt"), HasSubstr("@sparkjsdev/spark"));
  write_bytes(path("usual"), "");
  for (const std::string& name : files_in(site))
    EXPECT_EQ(fs::status(site / name).permissions(), fs::status(path("usual")).permissions()) << name;

  std::string damaged = read_bytes(scene_);
  damaged[damaged.find("tile", 16384) + 100] ^= 1;
  write_bytes(scene_, damaged);
  EXPECT_THAT(run({"view", scene_, "--export", site}), Exits(1, "scene.mscene"));
  EXPECT_TRUE(read_bytes(site / "scene.mscene") == scene);
  EXPECT_THAT(files_in(site), ElementsAre("index.html", "licences.txt", "scene.mscene", "view.json",
                                          "viewer.css", "viewer.js", "worker.js"));
}

TEST_F(View, TrainingSavesModelsOnlyForAPageAndDropsOldOnes) {
  Server server(train({"--steps", "100M", "--view"}));
  const auto newer_than = [&](const json& last) {
    for (json view = server.view("?newer");; view = server.view()) {
      if (view["scene"] != last) return view;
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  };
  EXPECT_FALSE(server.view().contains("scene"));
  const json first = newer_than(nullptr), second = newer_than(first["scene"]);
  EXPECT_EQ(info_of_served(server, first["scene"])["training"]["steps"], first["training"]["step"]);
  EXPECT_GT(newer_than(second["scene"])["training"]["step"], first["training"]["step"]);
  EXPECT_EQ(server.get('/' + first["scene"].get<std::string>()).status, 404);
  EXPECT_THAT(server.stop(), Exits(1, "interrupted"));
}

TEST_F(View, TrainingServesItsFinishedModelUntilThePageLeaves) {
  Server server(train({"--steps", "2k", "--view"}));
  server.view();
  server.process.await_line("it stays in view");
  EXPECT_EQ(info_of_served(server, server.view()["scene"]), run_json({"info", scene_}));
  server.view("?leaving");
  EXPECT_EQ(server.process.wait().status, 0);
}

TEST_F(View, TrainingThatNobodyWatchesEndsAsUsual) {
  const std::string unwatched = read_bytes(scene_);
  fs::remove(scene_);
  EXPECT_THAT(run(train({"--steps", "2", "--view", "--no-open", "--port", "0"})), Exits(0, "viewing at"));
  EXPECT_TRUE(read_bytes(scene_) == unwatched);
}

}  // namespace
}  // namespace msp::test

#include <gmock/gmock.h>

#include <random>
#include <thread>

#include "core/http_source.h"
#include "support/errors.h"
#include "support/files.h"
#include "support/range_server.h"

namespace msp::test {
namespace {

using Fault = RangeServer::Fault;
using Validator = RangeServer::Validator;

constexpr HttpOptions kHasty{.attempts = 3, .first_pause = std::chrono::milliseconds(1)};

std::string noise(std::size_t size, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::string bytes(size, 0);
  for (char& byte : bytes) byte = char(random());
  return bytes;
}

std::string read(const ByteSource& source, std::uint64_t offset, std::uint64_t length) {
  const std::vector<std::byte> bytes = source.read(offset, length);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class Http : public testing::Test {
 protected:
  testing::AssertionResult reading_fails(const ByteSource& source, const std::string& text) const {
    return fails_with(Status::io, server_.url() + ": " + text, [&] { source.read(20000, 5000); });
  }
  testing::AssertionResult opening_fails(const std::string& text) const {
    return fails_with(Status::io, server_.url() + ": " + text, [&] { open_http(server_.url(), kHasty); });
  }

  std::string file_ = noise(300000);
  RangeServer server_{file_};
};

TEST_F(Http, OpensWithOneRequestThatServesTheHead) {
  const auto source = open_http(server_.url());
  EXPECT_EQ(source->size(), file_.size());
  EXPECT_EQ(read(*source, 0, 16384), file_.substr(0, 16384));
  EXPECT_EQ(read(*source, 56, 100), file_.substr(56, 100));
  EXPECT_EQ(read(*source, 50000, 0), "");
  EXPECT_EQ(server_.requests(), 1);
  EXPECT_EQ(server_.bytes_sent(), 16384);
  EXPECT_EQ(server_.last_header("Accept-Encoding"), "identity");
}

TEST_F(Http, ReadsAnyRangeOverOneConnection) {
  const auto source = open_http(server_.url());
  for (const auto& [offset, length] : {std::pair(16000, 1000), {16384, 1}, {299999, 1}, {0, 300000}})
    EXPECT_EQ(read(*source, offset, length), file_.substr(offset, length));
  EXPECT_EQ(server_.connections(), 1);
}

TEST_F(Http, ThreadsReadAtOnce) {
  const auto source = open_http(server_.url());
  std::vector<std::jthread> threads(4);
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (std::size_t offset = 1000 * thread; offset < 290000; offset += 15000)
        EXPECT_EQ(read(*source, offset, 5000), file_.substr(offset, 5000));
    });
  }
  threads.clear();
  EXPECT_LE(server_.connections(), 4);
}

TEST_F(Http, ASmallFileOpensWithOrWithoutRanges) {
  server_.replace("small");
  for (const Fault fault : {Fault::none, Fault::ignores_ranges}) {
    server_.set_fault(fault);
    const auto source = open_http(server_.url());
    EXPECT_EQ(read(*source, 0, source->size()), "small");
  }
  server_.set_fault(Fault::none);
  server_.replace("");
  EXPECT_TRUE(opening_fails("the file is empty"));
}

TEST_F(Http, AServerThatIgnoresRangesIsLeftWithoutDownloadingTheFile) {
  constexpr std::size_t kLarge = 64 << 20;
  server_.replace(std::string(kLarge, 'x'));
  server_.set_fault(Fault::ignores_ranges);
  EXPECT_TRUE(opening_fails("the server ignores range requests"));
  EXPECT_EQ(server_.requests(), 1);
  EXPECT_LT(server_.bytes_sent(), kLarge / 2);
}

TEST_F(Http, WrongRepliesAreRefusedAndDoNotSpoilLaterReads) {
  const auto source = open_http(server_.url(), kHasty);
  for (const auto& [fault, text] :
       {std::pair(Fault::ignores_ranges, "the server ignores range requests"),
        {Fault::shifts_range, "the server answers a request for bytes"},
        {Fault::overruns, "the server sent more bytes than it said"},
        {Fault::encodes, "the server sends it with the content encoding \"gzip\""}}) {
    server_.set_fault(fault, 2);
    EXPECT_TRUE(reading_fails(*source, text));
    EXPECT_TRUE(opening_fails(text));
    EXPECT_EQ(read(*source, 20000, 5000), file_.substr(20000, 5000));
  }
}

TEST_F(Http, PassingFaultsAreTriedAgainAFewTimes) {
  const auto source = open_http(server_.url(), kHasty);
  for (const auto& [fault, text] :
       {std::pair(Fault::drops, "the connection failed"),
        {Fault::falls_short, "the connection failed"},
        {Fault::is_busy, "the server answers with HTTP status 503; gave up after 3"}}) {
    server_.set_fault(fault, 2);
    EXPECT_EQ(read(*source, 20000, 5000), file_.substr(20000, 5000));
    server_.set_fault(fault, 2);
    EXPECT_EQ(read(*open_http(server_.url(), kHasty), 0, 16384), file_.substr(0, 16384));
    server_.set_fault(fault);
    const int before = server_.requests();
    EXPECT_TRUE(reading_fails(*source, text));
    EXPECT_EQ(server_.requests() - before, 3);
  }
}

TEST_F(Http, ASilentServerTimesOut) {
  server_.set_fault(Fault::stalls);
  EXPECT_TRUE(fails_with(Status::io, "Timeout was reached", [&] {
    open_http(server_.url(), {.patience = std::chrono::seconds(1), .attempts = 1});
  }));
}

TEST_F(Http, AFileThatChangesIsNeverMixedIn) {
  for (const auto& [validator, size] : {std::pair(Validator::etag, 300000),
                                        {Validator::last_modified, 300000},
                                        {Validator::none, 300001},
                                        {Validator::none, 21000},
                                        {Validator::none, 100}}) {
    RangeServer server(file_, validator);
    const auto source = open_http(server.url());
    server.replace(noise(size, 2));
    EXPECT_TRUE(fails_with(Status::io, "the file has changed", [&] { source->read(20000, 5000); }));
  }
}

TEST_F(Http, APasswordIsSentButNeverShown) {
  const auto with_password = [&](const char* path) { return server_.url(path).insert(7, "me:secret@"); };
  EXPECT_EQ(open_http(with_password("/scene.mscene"))->name(), server_.url());
  EXPECT_EQ(server_.last_header("Authorization"), "Basic bWU6c2VjcmV0");
  EXPECT_TRUE(fails_with(Status::io,
                         server_.url("/absent") + ": the server answers with HTTP status 404 (not found)",
                         [&] { open_http(with_password("/absent")); }));
  EXPECT_THAT(
      [] { open_http("http://me:secret@127.0.0.1:port/a.mscene"); },
      testing::ThrowsMessage<Error>(testing::StartsWith("127.0.0.1:port/a.mscene: not a valid address")));
}

TEST_F(Http, RedirectsAreFollowedButNotToOtherProtocols) {
  EXPECT_EQ(read(*open_http(server_.url("/redirect?to=/scene.mscene")), 20000, 50), file_.substr(20000, 50));
  const TempFolder folder;
  write_bytes(folder / "local", file_);
  const std::string local = "file://" + (folder / "local").string();
  for (const std::string& url : {local, server_.url("/redirect?to=" + local)})
    EXPECT_TRUE(fails_with(Status::io, "does not lead to an http or https server", [&] { open_http(url); }));
}

TEST_F(Http, NamesMayHaveSpacesAccentsAndEscapes) {
  for (const char* path : {"/día 1.mscene", "/d%C3%ADa%201.mscene"}) {
    open_http(server_.url(path));
    EXPECT_EQ(server_.last_path(), "/día 1.mscene");
  }
  EXPECT_TRUE(is_http_address("HTTPS://a/b"));
  EXPECT_FALSE(is_http_address("http.mscene"));
}

}  // namespace
}  // namespace msp::test

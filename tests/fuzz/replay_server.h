#pragma once

#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace msp::fuzz {

// Answers each connection on the loopback address with the next of some bytes, and hangs up. An HTTP library
// would not send a reply that is malformed.
class ReplayServer {
 public:
  ReplayServer();
  ~ReplayServer();
  ReplayServer(const ReplayServer&) = delete;
  ReplayServer& operator=(const ReplayServer&) = delete;

  const std::string& url() const { return url_; }
  // Once they run out, the answer is nothing.
  void replay(std::vector<std::string> replies);

 private:
  void answer(int connection);

  int listener_;
  std::string url_;
  std::mutex mutex_;
  std::vector<std::string> replies_;
  std::size_t next_ = 0;
  std::thread thread_;
};

}  // namespace msp::fuzz

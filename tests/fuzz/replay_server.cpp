#include "fuzz/replay_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>

namespace msp::fuzz {

ReplayServer::ReplayServer() : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  ::setenv("no_proxy", "127.0.0.1", 1);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (listener_ < 0 || ::bind(listener_, generic, size) != 0 || ::listen(listener_, 4) != 0 ||
      ::getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("the test server found no port");
  }
  url_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/scene.mscene";
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = ::accept(listener_, nullptr, nullptr)) >= 0 || errno == EINTR;) {
      if (connection >= 0) answer(connection);
    }
  });
}

ReplayServer::~ReplayServer() {
  ::shutdown(listener_, SHUT_RDWR);
  thread_.join();
  ::close(listener_);
}

void ReplayServer::replay(std::vector<std::string> replies) {
  const std::scoped_lock lock(mutex_);
  replies_ = std::move(replies);
  next_ = 0;
}

void ReplayServer::answer(int connection) {
  // A request that is left unread would turn the hanging up into a reset.
  std::array<char, 4096> request{};
  if (::recv(connection, request.data(), request.size(), 0) > 0) {
    const std::scoped_lock lock(mutex_);
    const std::string reply = next_ < replies_.size() ? replies_[next_++] : "";
    ::send(connection, reply.data(), reply.size(), MSG_NOSIGNAL);
  }
  ::close(connection);
}

}  // namespace msp::fuzz

#include "tandem/tests/support/loopback_client.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "tandem/tests/support/files.h"

namespace tandem::test {

LoopbackClient::LoopbackClient(uint16_t port)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address = {.sin_family = AF_INET,
                               .sin_port = htons(port),
                               .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (socket_ < 0 ||
      connect(socket_, reinterpret_cast<const sockaddr*>(&address),
              sizeof(address)) != 0) {
    ADD_FAILURE() << "cannot connect: " << std::strerror(errno);
  }
}

LoopbackClient::~LoopbackClient() { close(socket_); }

void LoopbackClient::Send(std::string_view bytes) const {
  EXPECT_EQ(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL),
            std::ssize(bytes));
}

std::string LoopbackClient::ReadToEnd() const {
  std::string all;
  EXPECT_TRUE(Eventually([&] {
    std::array<char, 4096> part{};
    const ssize_t count = recv(socket_, part.data(), part.size(), MSG_DONTWAIT);
    if (count > 0) all.append(part.data(), count);
    return count == 0 || (count < 0 && errno != EAGAIN);
  }));
  return all;
}

}  // namespace tandem::test

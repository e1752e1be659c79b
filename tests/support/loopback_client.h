#ifndef TANDEM_TESTS_SUPPORT_LOOPBACK_CLIENT_H_
#define TANDEM_TESTS_SUPPORT_LOOPBACK_CLIENT_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace tandem::test {

// A bare TCP connection to a port of 127.0.0.1 that the test itself listens on.
// It sends only what it is told to.
class LoopbackClient {
 public:
  explicit LoopbackClient(uint16_t port);
  LoopbackClient(const LoopbackClient&) = delete;
  LoopbackClient& operator=(const LoopbackClient&) = delete;
  ~LoopbackClient();

  void Send(std::string_view bytes) const;

  // All that the peer sends until it hangs up. Waits as Eventually does.
  std::string ReadToEnd() const;

 private:
  int socket_;
};

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_LOOPBACK_CLIENT_H_

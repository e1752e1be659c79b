#ifndef TANDEM_DISTRIBUTED_NET_PRESHARED_KEY_H_
#define TANDEM_DISTRIBUTED_NET_PRESHARED_KEY_H_

#include <openssl/types.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace tandem::internal {

// Makes one TLS connection depend on a token: TLS 1.3 with a pre-shared key and
// no certificates, so the handshake succeeds only if both ends have it. The key
// is the token's SHA-256.
class PresharedKey {
 public:
  // The most that a peer may send in the handshake.
  static constexpr uint64_t kMaxHandshakeBytes = 8192;

  // Before the handshake. This must stay alive, and in place, as long as
  // `connection` is used.
  PresharedKey(std::string_view token, SSL* connection, bool as_server);
  PresharedKey(const PresharedKey&) = delete;
  PresharedKey& operator=(const PresharedKey&) = delete;

  // After it. Returns whether it was the key that made it succeed.
  bool EndHandshake() const;

  // Between writes: the next is encrypted with a new traffic key.
  void Renew() const;

 private:
  static unsigned int Give(SSL* connection, unsigned char* out,
                           unsigned int capacity);

  SSL* connection_;
  std::array<unsigned char, 32> key_{};
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_PRESHARED_KEY_H_

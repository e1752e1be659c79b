#include "tandem/distributed/net/preshared_key.h"

#include <openssl/bio.h>
#include <openssl/evp.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string_view>

namespace tandem::internal {
namespace {

constexpr std::string_view kIdentity = "tandem";

// Asio uses the default slot.
int KeySlot() {
  static const int slot =
      SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);
  return slot;
}

// OpenSSL alone would take a greeting of 128 KiB.
// NOLINTBEGIN(google-runtime-int): OpenSSL's signature.
long LimitHandshake(BIO* source, int operation, const char* /*data*/,
                    size_t wanted, int /*argument*/, long /*other*/, int result,
                    size_t* /*done*/) {
  const bool too_much =
      operation == BIO_CB_READ &&
      BIO_number_read(source) + wanted > PresharedKey::kMaxHandshakeBytes;
  if (!too_much) return result;
  BIO_clear_retry_flags(source);
  return -1;
}
// NOLINTEND(google-runtime-int)

}  // namespace

PresharedKey::PresharedKey(std::string_view token, SSL* connection,
                           bool as_server)
    : connection_(connection) {
  // A key that these callbacks give works only with a SHA-256 suite.
  if (EVP_Digest(token.data(), token.size(), key_.data(), nullptr, EVP_sha256(),
                 nullptr) != 1 ||
      SSL_set_min_proto_version(connection, TLS1_3_VERSION) != 1 ||
      SSL_set_ciphersuites(connection, "TLS_AES_128_GCM_SHA256") != 1 ||
      SSL_set_num_tickets(connection, 0) != 1 ||
      SSL_set_ex_data(connection, KeySlot(), this) != 1) {
    throw std::runtime_error("OpenSSL cannot set up TLS 1.3");
  }

  BIO_set_callback_ex(SSL_get_rbio(connection), LimitHandshake);
  if (as_server) {
    SSL_set_psk_server_callback(
        connection, [](SSL* ssl, const char* identity, unsigned char* out,
                       unsigned int capacity) {
          return identity != nullptr && identity == kIdentity
                     ? Give(ssl, out, capacity)
                     : 0;
        });
    return;
  }
  // No authority is trusted, so a server that offers a certificate instead
  // fails.
  SSL_set_verify(connection, SSL_VERIFY_PEER, nullptr);
  SSL_set_psk_client_callback(
      connection, [](SSL* ssl, const char* /*hint*/, char* identity,
                     unsigned int identity_capacity, unsigned char* out,
                     unsigned int capacity) {
        if (identity_capacity <= kIdentity.size()) return 0U;
        *std::ranges::copy(kIdentity, identity).out = '\0';
        return Give(ssl, out, capacity);
      });
}

bool PresharedKey::EndHandshake() const {
  BIO_set_callback_ex(SSL_get_rbio(connection_), nullptr);
  return SSL_session_reused(connection_) == 1;
}

void PresharedKey::Renew() const {
  SSL_key_update(connection_, SSL_KEY_UPDATE_NOT_REQUESTED);
}

unsigned int PresharedKey::Give(SSL* connection, unsigned char* out,
                                unsigned int capacity) {
  const auto& key =
      static_cast<const PresharedKey*>(SSL_get_ex_data(connection, KeySlot()))
          ->key_;
  if (capacity < key.size()) return 0;
  std::ranges::copy(key, out);
  return key.size();
}

}  // namespace tandem::internal

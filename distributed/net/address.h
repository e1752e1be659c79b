#ifndef TANDEM_DISTRIBUTED_NET_ADDRESS_H_
#define TANDEM_DISTRIBUTED_NET_ADDRESS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace tandem::internal {

struct Address {
  std::string host;
  uint16_t port = 0;

  // HOST:PORT, with an IPv6 host in brackets.
  static absl::StatusOr<Address> Parse(std::string_view text);

  // As Parse, but only for this machine's loopback addresses. Peers are not
  // authenticated, so nothing else may be listened on. "localhost" becomes
  // 127.0.0.1, whatever a resolver would say.
  static absl::StatusOr<Address> ParseLoopback(std::string_view text);

  std::string ToString() const;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_ADDRESS_H_

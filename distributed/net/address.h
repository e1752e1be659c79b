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

  // HOST:PORT, with an IPv6 host in brackets. "localhost" becomes 127.0.0.1,
  // whatever a resolver would say.
  static absl::StatusOr<Address> Parse(std::string_view text);

  std::string ToString() const;

  // Only a numeric host can be either.
  bool IsLoopback() const;
  bool IsEveryInterface() const;
};

std::string HostName();

// The IPv4 address of one of this machine's interfaces, such as "eth0", or else
// its first IPv6 one that is not link-local.
absl::StatusOr<std::string> AddressOfInterface(const std::string& name);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_ADDRESS_H_

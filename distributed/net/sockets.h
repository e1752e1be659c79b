// Plain sockets, for what does not go through a Transport.

#ifndef TANDEM_DISTRIBUTED_NET_SOCKETS_H_
#define TANDEM_DISTRIBUTED_NET_SOCKETS_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "tandem/distributed/net/address.h"

namespace tandem::internal {

// A listening socket, which the caller owns, and its address.
absl::StatusOr<std::pair<int, Address>> ListeningSocket(const Address& address);

// Whether the name has addresses, and none is one of this machine's.
bool IsAnotherMachine(const std::string& host);

// Whether a connection to this address is accepted within a second.
bool IsListening(const Address& address);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_SOCKETS_H_

#ifndef TANDEM_DISTRIBUTED_NET_SAME_USER_H_
#define TANDEM_DISTRIBUTED_NET_SAME_USER_H_

#include <optional>

#include "tandem/distributed/net/address.h"

namespace tandem::internal {

// Whether the far end of an open TCP connection over loopback belongs to this
// process's user, as the kernel's table of sockets has it. Nothing if that end
// has been closed. Takes milliseconds.
std::optional<bool> IsSameUser(const Address& near, const Address& far);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_NET_SAME_USER_H_

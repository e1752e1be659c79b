#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_RENDEZVOUS_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_RENDEZVOUS_H_

#include <c10/util/intrusive_ptr.h>

#include <chrono>
#include <memory>
#include <string>

#include "tandem/distributed/collective/group_options.h"
#include "tandem/distributed/collective/monitor.h"

namespace c10d {
class Backend;
}  // namespace c10d

namespace tandem::internal {

inline constexpr std::chrono::milliseconds kForEver = std::chrono::days(365);

struct Meeting {
  // Random, and the same on all ranks.
  std::string epoch;
  std::shared_ptr<Monitor> monitor;
  // Its timeout is kForEver, which Gloo's sends and receives must be told
  // again.
  c10::intrusive_ptr<c10d::Backend> backend;
};

// Blocks until all ranks have met. Throws.
Meeting Meet(const GroupOptions& options);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_RENDEZVOUS_H_

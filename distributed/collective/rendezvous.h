#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_RENDEZVOUS_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_RENDEZVOUS_H_

#include <c10/util/intrusive_ptr.h>

#include <memory>
#include <string>

#include "tandem/distributed/collective/group_options.h"
#include "tandem/distributed/collective/monitor.h"
#include "tandem/distributed/collective/nccl.h"

namespace tandem::internal {

struct RendezvousResult {
  // Random, and the same on all ranks.
  std::string epoch;
  std::shared_ptr<Monitor> monitor;
  // Its timeout is kForEver, which Gloo's sends and receives must be told
  // again.
  c10::intrusive_ptr<c10d::Backend> gloo;
  // Null unless the device is a CUDA one.
  c10::intrusive_ptr<c10d::Backend> nccl;
};

// Blocks until all ranks have met. Throws.
RendezvousResult Meet(const GroupOptions& options);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_RENDEZVOUS_H_

#ifndef TANDEM_DISTRIBUTED_WIRE_UNROLL_NOTES_H_
#define TANDEM_DISTRIBUTED_WIRE_UNROLL_NOTES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tandem/envs/rollouts/info_means.h"

namespace tandem::internal {

// What a learner hears about an unroll, beside its data.
struct UnrollNotes {
  // Why its episodes began anew although there was a snapshot, if they did.
  std::string restarted;
  InfoMeans info;  // Of the episodes that ended in it.
  std::vector<std::string> warnings;
  std::vector<std::string> not_captured;  // As TakeCaptureFailures.
  // Not sent: what the learner has received for it.
  int64_t bytes = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_WIRE_UNROLL_NOTES_H_

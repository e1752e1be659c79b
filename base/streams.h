#ifndef TANDEM_BASE_STREAMS_H_
#define TANDEM_BASE_STREAMS_H_

#include <cstdint>

#include "tandem/base/rng.h"

namespace tandem::internal {

// The uses of a job's seed. Each has a stream of its own, so that drawing more
// for one never changes another. The values are part of what a seed means: only
// append.
enum class Stream : uint8_t {
  kInitialisation,
  kUnroll,
  kUpdate,
  kEvaluation,
  kEnvConstruction,
  kDevice,
  kGroupModels
};

inline Rng StreamOf(uint64_t seed, Stream use) {
  return Rng(seed).Fork(static_cast<uint64_t>(use));
}

}  // namespace tandem::internal

#endif  // TANDEM_BASE_STREAMS_H_

#ifndef TANDEM_OBJECTIVES_SCHEDULE_H_
#define TANDEM_OBJECTIVES_SCHEDULE_H_

#include <cstdint>

namespace tandem {

enum class Decay : uint8_t { kNone, kLinear, kCosine };

// A value that moves from `start` to `end` over `horizon` frames, and then
// stays constant. The horizon is independent of the run's length, so extending
// a run does not change its earlier values.
struct Schedule {
  double start = 0;
  Decay decay = Decay::kNone;
  int64_t horizon = 1;
  double end = 0;

  double At(int64_t frames) const;
};

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_SCHEDULE_H_

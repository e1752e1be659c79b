#ifndef TANDEM_OBJECTIVES_SCHEDULE_H_
#define TANDEM_OBJECTIVES_SCHEDULE_H_

#include <cstdint>

namespace tandem {

enum class Decay : uint8_t { kNone, kLinear, kCosine };

// A value that goes from `start` to `end` over `horizon` frames, and then
// stays. The horizon is the schedule's own, so that making a run longer does
// not rewrite its past.
struct Schedule {
  double start = 0;
  Decay decay = Decay::kNone;
  int64_t horizon = 1;
  double end = 0;

  double At(int64_t frames) const;
};

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_SCHEDULE_H_

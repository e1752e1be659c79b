#include "tandem/objectives/schedule.h"

#include <cmath>
#include <numbers>

namespace tandem {

double Schedule::At(int64_t frames) const {
  if (decay == Decay::kNone || frames <= 0) return start;
  if (frames >= horizon) return end;
  const double time =
      static_cast<double>(frames) / static_cast<double>(horizon);
  return std::lerp(start, end,
                   decay == Decay::kLinear
                       ? time
                       : (1 - std::cos(std::numbers::pi * time)) / 2);
}

}  // namespace tandem

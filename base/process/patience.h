#ifndef TANDEM_BASE_PROCESS_PATIENCE_H_
#define TANDEM_BASE_PROCESS_PATIENCE_H_

#include <algorithm>
#include <utility>

#include "tandem/base/deadline.h"

namespace tandem::internal {

// A time limit that does not run while this process is stopped, as by Ctrl-Z or
// a scheduler's suspension: whoever is waited for was probably stopped too. Ask
// it every kAskEverySeconds, since a much longer gap is taken for such a stop.
class Patience {
 public:
  static constexpr double kAskEverySeconds = 0.05;

  explicit Patience(double seconds) : limit_s_(seconds) {}

  double SpentSeconds() {
    return spent_s_ +=
           std::min(std::exchange(gap_, {}).Seconds(), 4 * kAskEverySeconds);
  }
  bool RanOut() { return SpentSeconds() >= limit_s_; }

 private:
  double limit_s_;
  double spent_s_ = 0;
  Stopwatch gap_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_PATIENCE_H_

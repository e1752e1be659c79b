#ifndef TANDEM_BASE_PROCESS_WATCHDOG_H_
#define TANDEM_BASE_PROCESS_WATCHDOG_H_

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "tandem/base/process/patience.h"
#include "tandem/base/ticker.h"

namespace tandem::internal {

// Notices that a thread has been at one thing for too long. Time for which the
// process was stopped does not count. Thread-safe.
class Watchdog {
 public:
  // `on_stuck` is called once at most, from another thread, with what Begin
  // last got. With a limit of 0 it never is.
  Watchdog(double limit_s, std::function<void(const std::string&)> on_stuck);

  // `doing` is such as "saving a checkpoint". Nothing is timed before the first
  // call.
  void Begin(std::string doing);

 private:
  const double limit_s_;
  std::mutex mutex_;  // Guards the next two.
  std::string doing_;
  std::optional<Patience> patience_;
  std::optional<Ticker> ticker_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_WATCHDOG_H_

// Signals as requests to stop: SIGINT and SIGTERM, and also SIGHUP and SIGUSR1
// unless the process already ignores or handles those.
#ifndef TANDEM_BASE_PROCESS_STOP_SIGNAL_H_
#define TANDEM_BASE_PROCESS_STOP_SIGNAL_H_

#include <csignal>
#include <functional>
#include <map>

#include "tandem/base/ticker.h"

namespace tandem::internal {

// From now on they are only noted, since launchers repeat them. But a SIGINT
// two seconds after the first signal ends the process.
void CatchStopSignals();

// The same for as long as this lives, in a process that is not Tandem's to end:
// `give_up` is called instead, perhaps from a signal handler. Without
// `catching`, only RequestStop counts.
class BorrowedStopSignals {
 public:
  BorrowedStopSignals(bool catching, void (*give_up)());
  BorrowedStopSignals(const BorrowedStopSignals&) = delete;
  BorrowedStopSignals& operator=(const BorrowedStopSignals&) = delete;
  ~BorrowedStopSignals();

 private:
  std::map<int, struct sigaction> former_;
};

// Ends the process with this status; or calls `give_up`, and counts as SIGINT.
void GiveUp(int status);

// Counts as SIGINT.
void RequestStop();

// For a process with nothing to save. The first process of a container would
// otherwise ignore them.
void ExitOnStopSignals();

// Its number, or 0.
int ReceivedSignal();

// While this lives, a signal leads to one call of `on_signal`, from another
// thread, and `grace_s` later to the end of the process.
class GracePeriod {
 public:
  GracePeriod(double grace_s, std::function<void()> on_signal);

 private:
  Ticker ticker_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_STOP_SIGNAL_H_

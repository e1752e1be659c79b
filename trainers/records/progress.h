#ifndef TANDEM_TRAINERS_RECORDS_PROGRESS_H_
#define TANDEM_TRAINERS_RECORDS_PROGRESS_H_

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tandem/base/deadline.h"
#include "tandem/base/ticker.h"

namespace tandem::internal {

// Where progress is shown.
struct Screen {
  // Must not throw.
  std::function<void(std::string_view)> write;
  // Null unless a line can be redrawn.
  std::function<int()> columns;
};

// That of a file descriptor, which it does not own.
Screen ScreenOf(int out);

// Shows how a run is going: on a terminal as one bar that is redrawn, and
// elsewhere as a plain line every few seconds. Thread-safe.
class Progress {
 public:
  struct State {
    int64_t frames = 0;
    double seconds = 0;
    std::optional<double> episode_return;
  };

  Progress(Screen screen, int64_t total_frames, double quiet_s = 10);
  ~Progress();

  // Cheap enough for every update. The first and the last state are always
  // shown.
  void Update(const State& state);

  // A line of its own, above the bar.
  void Say(std::string_view message);

  // What is under way, such as "evaluating", or nothing. It is shown whenever
  // nothing else has been for `quiet_s`.
  void Doing(std::string what);

 private:
  double SayIfQuiet();

  const Screen screen_;
  const int64_t total_frames_;
  const double quiet_s_;

  std::mutex mutex_;
  std::optional<double> shown_at_;  // Guarded by mutex_.
  std::string bar_;    // Guarded by mutex_. What the cursor's line shows.
  std::string doing_;  // Guarded by mutex_.
  Stopwatch quiet_;    // Guarded by mutex_.
  std::optional<Ticker> ticker_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_PROGRESS_H_

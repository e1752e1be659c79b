#ifndef TANDEM_TRAINERS_RECORDS_PROGRESS_H_
#define TANDEM_TRAINERS_RECORDS_PROGRESS_H_

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

namespace tandem::internal {

// Shows how a run is going: on a terminal as one bar that is redrawn, and
// elsewhere as a plain line every few seconds. Thread-safe.
class Progress {
 public:
  struct State {
    int64_t frames = 0;
    double seconds = 0;
    std::optional<double> episode_return;
  };

  // Writes to the file descriptor `out`, which it does not own.
  Progress(int out, int64_t total_frames);
  ~Progress();

  // Cheap enough for every update. The first and the last state are always
  // shown.
  void Update(const State& state);

  // A line of its own, above the bar.
  void Say(std::string_view message);

 private:
  void Write(std::string_view text) const;

  const int out_;
  const int64_t total_frames_;
  const bool terminal_;

  std::mutex mutex_;
  std::optional<double> shown_at_;  // Guarded by mutex_.
  std::string bar_;  // Guarded by mutex_. What the cursor's line shows.
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_PROGRESS_H_

#ifndef TANDEM_ENVS_ROLLOUTS_INFO_TRACKER_H_
#define TANDEM_ENVS_ROLLOUTS_INFO_TRACKER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/envs/core/info_log.h"
#include "tandem/envs/rollouts/info_means.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Follows what each row of an environment reports, from one rollout to the
// next, and gives the values at the end of each game. A game is an episode, or
// several if the resets between them say that it goes on. Not thread-safe.
class InfoTracker {
 public:
  // Past these, a name is left out with a warning.
  static constexpr size_t kMaxNames = 256;
  static constexpr size_t kMaxNameBytes = 256;

  struct Game {
    int64_t row = 0;
    InfoValues values;
    // It was under way already when the collector started.
    bool joined_late = false;
  };

  // The names in `sums` are added up over a game's steps. Any other keeps its
  // last value.
  InfoTracker(int64_t rows, std::vector<std::string> sums);

  // For a Collector. It calls Begin, and then EndCall after its first reset,
  // whether or not there is one, and after each step and the reset that
  // follows.
  InfoLog* Begin(bool restarts);
  void EndCall() { ends_.push_back(log_.bytes().size()); }

  // Whether no row has anything to report, so that Finish can be skipped.
  bool IsIdle() const { return names_.empty() && log_.bytes().empty(); }

  // Takes that collection, or its first steps. Returns the games that ended.
  std::vector<Game> Finish(const TensorDict& rollout);

  InfoValues Running(int64_t row) const;

  // The running values, as an InfoLog's bytes.
  std::string Save() const;
  void Load(std::string_view saved);

 private:
  struct Column {
    bool is_sum;
    std::vector<double> rows;  // NaN where there is no value.
  };

  std::string_view EntriesOf(size_t call) const;
  std::vector<bool> GoingOn(size_t call) const;
  void Take(std::string_view entries, bool of_reset);
  // Null past the limits.
  Column* ColumnOf(std::string_view name);

  std::vector<std::string> sums_;
  InfoLog log_;
  std::vector<size_t> ends_;
  std::map<std::string, Column, std::less<>> names_;
  std::vector<bool> joined_late_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_ROLLOUTS_INFO_TRACKER_H_

#ifndef TANDEM_TRAINERS_RECORDS_EPISODE_TOTALS_H_
#define TANDEM_TRAINERS_RECORDS_EPISODE_TOTALS_H_

#include <cstdint>
#include <limits>

#include "tandem/envs/rollouts/episode_tracker.h"
#include "tandem/tensordict/tensordict.h"
#include "tandem/trainers/records/record.h"

namespace tandem::internal {

// The episodes behind one line of metrics.
class EpisodeTotals {
 public:
  void Add(const Episode& episode);

  // "episodes", and the metrics that start with "episode_". Without an episode
  // those are NaN, and are written as null.
  Record Metrics() const;

  // Within a checkpoint's log.
  void SaveIn(TensorDict& state) const;
  static EpisodeTotals LoadFrom(const TensorDict& state);

 private:
  static constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

  int64_t count_ = 0;
  Episode sum_;
  // Of the returns. The first adds up their squared distances from the mean.
  double squares_ = 0;
  double least_ = kUnknown;
  double most_ = kUnknown;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_EPISODE_TOTALS_H_

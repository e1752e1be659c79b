#ifndef TANDEM_TRAINERS_RECORDS_TIME_USE_H_
#define TANDEM_TRAINERS_RECORDS_TIME_USE_H_

#include <cstdint>
#include <optional>
#include <string>

namespace tandem::internal {

// Where a run's time has gone, in rank 0's seconds.
struct TimeUse {
  double wait_s = 0;
  double update_s = 0;
  double communicate_s = 0;
  double evaluate_s = 0;

  double total_s() const {
    return wait_s + update_s + communicate_s + evaluate_s;
  }
  void Add(const TimeUse& more) {
    wait_s += more.wait_s;
    update_s += more.update_s;
    communicate_s += more.communicate_s;
    evaluate_s += more.evaluate_s;
  }
};

// What decides who waits for whom.
struct Topology {
  bool has_actors = false;
  // Whether they collect while the learners update.
  bool overlaps = false;
  int64_t learners = 1;
};

// A sentence, if actors or learners sit idle for much of the time.
std::optional<std::string> IdleHint(const TimeUse& time, const Topology& run);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RECORDS_TIME_USE_H_

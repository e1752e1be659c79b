// Time on the monotonic clock, which setting the date does not move.

#ifndef TANDEM_BASE_DEADLINE_H_
#define TANDEM_BASE_DEADLINE_H_

#include <chrono>

namespace tandem::internal {

class Stopwatch {
 public:
  double Seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                         start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
};

class Deadline {
 public:
  explicit Deadline(double seconds_from_now) : seconds_(seconds_from_now) {}

  bool Passed() const { return watch_.Seconds() >= seconds_; }

 private:
  Stopwatch watch_;
  double seconds_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_DEADLINE_H_

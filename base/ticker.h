#ifndef TANDEM_BASE_TICKER_H_
#define TANDEM_BASE_TICKER_H_

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace tandem::internal {

// Calls a function from a thread of its own, for as long as it lives. The
// function must not throw, and returns the seconds until its next call, or
// kStop.
class Ticker {
 public:
  static constexpr double kStop = -1;

  Ticker(double first_s, std::function<double()> tick)
      : thread_([first_s, tick = std::move(tick)](const std::stop_token& stop) {
          std::mutex mutex;
          std::condition_variable_any stopped;
          std::unique_lock lock(mutex);
          for (double seconds = first_s;
               seconds != kStop &&
               !stopped.wait_for(lock, stop,
                                 std::chrono::duration<double>(seconds),
                                 [&] { return stop.stop_requested(); });)
            seconds = tick();
        }) {}

 private:
  std::jthread thread_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_TICKER_H_

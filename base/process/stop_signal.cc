#include "tandem/base/process/stop_signal.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <utility>

namespace tandem::internal {
namespace {

std::atomic<int> received_signal = 0;
std::atomic<int64_t> first_signal_s = 0;
std::atomic<void (*)()> in_place_of_exit = nullptr;

void NoteSignal(int number) {
  timespec now = {};
  clock_gettime(CLOCK_MONOTONIC, &now);
  if (int none = 0; received_signal.compare_exchange_strong(none, number)) {
    first_signal_s = now.tv_sec;
  } else if (number == SIGINT && first_signal_s > 0 &&
             now.tv_sec > first_signal_s + 1) {
    GiveUp(128 + number);
  }
}

// Returns the actions that it has replaced.
std::map<int, struct sigaction> HandleStopSignals(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  std::map<int, struct sigaction> replaced;
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
    struct sigaction former = {};
    sigaction(number, nullptr, &former);
    if (number != SIGINT && number != SIGTERM && former.sa_handler != SIG_DFL)
      continue;
    sigaction(number, &action, nullptr);
    replaced[number] = former;
  }
  return replaced;
}

}  // namespace

void CatchStopSignals() { HandleStopSignals(NoteSignal); }

void ExitOnStopSignals() {
  if (getpid() == 1)
    HandleStopSignals([](int number) { std::_Exit(128 + number); });
}

BorrowedStopSignals::BorrowedStopSignals(bool catching, void (*give_up)()) {
  in_place_of_exit = give_up;
  if (catching) former_ = HandleStopSignals(NoteSignal);
}

BorrowedStopSignals::~BorrowedStopSignals() {
  for (const auto& [number, action] : former_)
    sigaction(number, &action, nullptr);
  in_place_of_exit = nullptr;
  first_signal_s = 0;
  received_signal = 0;
}

void GiveUp(int status) {
  void (*const instead)() = in_place_of_exit;
  if (instead == nullptr) std::_Exit(status);
  int none = 0;
  received_signal.compare_exchange_strong(none, SIGINT);
  instead();
}

void RequestStop() { NoteSignal(SIGINT); }

int ReceivedSignal() { return received_signal; }

GracePeriod::GracePeriod(double grace_s, std::function<void()> on_signal)
    : ticker_(0, [grace_s, on_signal = std::move(on_signal)]() mutable {
        constexpr double kPollSeconds = 0.05;
        if (ReceivedSignal() == 0) return kPollSeconds;
        if (on_signal) {
          std::exchange(on_signal, nullptr)();
          return grace_s;
        }
        std::fprintf(
            stderr,
            "tandem: interrupted, and not done within checkpoint.grace_s (%g "
            "s); any earlier checkpoint stands\n",
            grace_s);
        GiveUp(128 + ReceivedSignal());
        return Ticker::kStop;
      }) {}

}  // namespace tandem::internal

// Context: the random number generator and the modes for one call of a module,
// a transform or an environment.
//
//   policy->Forward(data, {.actions = ActionMode::kDeterministic});

#ifndef TANDEM_MODULES_CONTEXT_H_
#define TANDEM_MODULES_CONTEXT_H_

#include <cstdint>

#include "tandem/base/rng.h"

namespace tandem {

enum class ActionMode : uint8_t { kSample, kDeterministic };

// In kStep, batch elements are independent time steps. In kSequence, the last
// batch dim is time.
enum class TimeMode : uint8_t { kStep, kSequence };

// An independent random stream for each row of a batched environment.
class RowStreams {
 public:
  RowStreams(const Rng& rng, int64_t first_row)
      : rng_(rng), first_row_(first_row) {}

  Rng operator[](int64_t row) const { return rng_.Fork(first_row_ + row); }

 private:
  Rng rng_;
  int64_t first_row_;
};

namespace internal {

class InfoLog;

struct WorkerStreams {
  // A worker's copy of the stream that all rows' streams come from. The
  // context's `rng` is then the worker's own.
  Rng* rows = nullptr;
  // In a collector's step, and in the reset of the finished rows that is sure
  // to follow it: the stream of that reset. An environment may then start on it
  // early.
  const Rng* coming_reset = nullptr;
};

}  // namespace internal

struct Context {
  // Not owned. If null, draws are seeded from libtorch's global generator, so
  // at::manual_seed governs them.
  Rng* rng = nullptr;
  ActionMode actions = ActionMode::kSample;
  TimeMode time = TimeMode::kStep;
  // In a worker of a batched environment: the index of its first row in the
  // whole batch.
  int64_t first_row = 0;
  // Internal.
  internal::WorkerStreams worker_streams;
  // Internal: receives what envs/info.h reports.
  internal::InfoLog* info = nullptr;

  // Returns a new random stream on each call. Take one for each call that needs
  // randomness, and draw from that.
  [[nodiscard]] Rng NewStream() const;

  // NewStream for each row of an environment. An environment that draws only
  // from these gives the same data for any number of workers.
  [[nodiscard]] RowStreams NewRowStreams() const;
};

}  // namespace tandem

#endif  // TANDEM_MODULES_CONTEXT_H_

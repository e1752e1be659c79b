#ifndef TANDEM_MODULES_CONTEXT_H_
#define TANDEM_MODULES_CONTEXT_H_

#include <cstdint>

#include "tandem/base/rng.h"

namespace tandem {

enum class ActionMode : uint8_t { kSample, kDeterministic };

// Whether each batch element is a moment of its own, or the last batch dim is
// time.
enum class TimeMode : uint8_t { kStep, kSequence };

// A stream for each row of an environment.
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

// How to carry out a call to a module, a transform or an environment.
struct Context {
  // What to draw from; not owned. If null, draws are seeded from libtorch's
  // global generator, so that at::manual_seed governs them.
  Rng* rng = nullptr;
  ActionMode actions = ActionMode::kSample;
  TimeMode time = TimeMode::kStep;
  // In a worker of a batched environment: where its rows start in the whole.
  int64_t first_row = 0;
  internal::WorkerStreams worker_streams;
  // Where envs/info.h puts what an environment reports, if anyone listens.
  internal::InfoLog* info = nullptr;

  // A new stream on each call. Take one for each call that needs randomness,
  // and draw from that.
  [[nodiscard]] Rng NewStream() const;

  // Likewise, for an environment. One that draws from these alone gives the
  // same data however its rows are shared out among workers.
  [[nodiscard]] RowStreams NewRowStreams() const;
};

}  // namespace tandem

#endif  // TANDEM_MODULES_CONTEXT_H_

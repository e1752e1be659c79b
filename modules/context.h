#ifndef TANDEM_MODULES_CONTEXT_H_
#define TANDEM_MODULES_CONTEXT_H_

#include <cstdint>

#include "tandem/base/rng.h"

namespace tandem {

enum class ActionMode : uint8_t { kSample, kDeterministic };

// Whether each batch element is a moment of its own, or the last batch dim is
// time.
enum class TimeMode : uint8_t { kStep, kSequence };

// How to carry out a call to a module, a transform or an environment.
struct Context {
  // What to draw from; not owned. If null, draws are seeded from libtorch's
  // global generator, so that at::manual_seed governs them.
  Rng* rng = nullptr;
  ActionMode actions = ActionMode::kSample;
  TimeMode time = TimeMode::kStep;

  // A new stream on each call. Take one for each call that needs randomness,
  // and draw from that.
  [[nodiscard]] Rng NewStream() const;
};

}  // namespace tandem

#endif  // TANDEM_MODULES_CONTEXT_H_

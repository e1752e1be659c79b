#ifndef TANDEM_TRAINERS_UPDATE_BATCHES_H_
#define TANDEM_TRAINERS_UPDATE_BATCHES_H_

#include "tandem/modules/context.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Iterates over the batches of one update, for a GradientStep. Minibatches and
// ReplayBatches implement it. Not thread-safe.
class Batches {
 public:
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  virtual ~Batches() = default;

  // Advances to the first or the next batch, and returns false after the last.
  // All learners must call it together.
  virtual bool Next() = 0;

  // The current batch, on the model's device, for Optimizer::Step.
  virtual TensorDict Get() = 0;
  // This learner's fraction of the global batch.
  virtual double share() const = 0;
  // The time mode in which to call modules on a batch.
  virtual TimeMode time() const = 0;

 private:
  friend class ReplayBatches;
  friend class GradientStep;
  friend class Minibatches;
  Batches() = default;

  // Get in two halves. The first runs on the host, and the second can be
  // captured.
  virtual const TensorDict& Picked() = 0;
  virtual TensorDict Gather(const TensorDict& picked) const = 0;

  // The terms of a loss on the current batch, with what it adds to the metrics.
  virtual TensorDict Annotated(const TensorDict& terms) { return terms; }
  // Picks the next batch, while the learners add up the gradients of these
  // terms.
  virtual void Prefetch(const TensorDict& terms) = 0;
};

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_BATCHES_H_

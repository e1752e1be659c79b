// GradientStep: one data-parallel step of an Optimizer, on a LossHead and the
// current batch.
//
//   for (minibatches_.Shuffle(rng); minibatches_.Next();)
//     step_.Take(rng, round.frames_before);
//   return optimizer_.TakeMetrics();

#ifndef TANDEM_TRAINERS_UPDATE_GRADIENT_STEP_H_
#define TANDEM_TRAINERS_UPDATE_GRADIENT_STEP_H_

#include <cstdint>
#include <memory>
#include <span>

#include "tandem/objectives/loss_head.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/optimizer.h"
#include "tandem/trainers/update/batches.h"

namespace tandem {

namespace internal {
class CapturedStep;
}  // namespace internal

// On a GPU the step is captured as a CUDA graph, and does not synchronise.
// Several steps may share one Batches. Not thread-safe.
class GradientStep {
 public:
  // The optimiser and the batches must outlive it.
  GradientStep(const AlgorithmInputs& inputs, Optimizer& optimizer,
               Batches& batches, std::unique_ptr<LossHead> loss);
  ~GradientStep();

  // Steps on the current batch, at the learning rate for `frames`.
  void Take(Rng& rng, int64_t frames) { Apply(Backward(rng), frames); }

  // Backward and then Apply equal Take, and let you inspect the loss's terms
  // before the optimiser steps. The terms are this learner's own, and are valid
  // until the next call.
  TensorDict Backward(Rng& rng);
  void Apply(const TensorDict& terms, int64_t frames);

 private:
  TensorDict Compute(const TensorDict& picked, Rng& rng, double weight);
  TensorDict ComputeOnDevice(const TensorDict& picked, std::span<Rng> rngs);
  void NoteGeneralPaths() const;

  Optimizer& optimizer_;
  Batches& batches_;
  std::unique_ptr<LossHead> loss_;
  std::shared_ptr<internal::AlgorithmNotes> notes_;
  at::Device device_;
  bool alone_;
  bool has_run_ = false;
  std::unique_ptr<internal::CapturedStep> captured_;
};

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_GRADIENT_STEP_H_

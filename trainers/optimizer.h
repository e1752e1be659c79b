#ifndef TANDEM_TRAINERS_OPTIMIZER_H_
#define TANDEM_TRAINERS_OPTIMIZER_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <memory>
#include <string>

#include "tandem/base/args.h"
#include "tandem/objectives/adam.h"
#include "tandem/objectives/schedule.h"
#include "tandem/trainers/algorithm.h"

namespace tandem {

class GradientStep;

namespace internal {
class DeviceDescent;
}  // namespace internal

// From the keys NAME, NAME_decay and NAME_end in an algorithm's section. Throws
// ArgError.
Schedule ReadSchedule(const Args& section, const std::string& name,
                      double fallback, int64_t decay_frames);

// What an algorithm would have for the keys of the section "optimizer" that a
// config leaves out.
struct OptimizerDefaults {
  double max_grad_norm = 0.5;
};

// Adam as the config's section "optimizer" sets it, with each step taken by all
// learners together. On a device, only TakeMetrics waits for it.
class Optimizer {
 public:
  // Throws ArgError for a bad key.
  Optimizer(const AlgorithmInputs& inputs, const TensorDict& parameters,
            const OptimizerDefaults& defaults = {});

  // Descends on "loss" in `terms`, at the learning rate for `frames`. That is a
  // mean over this learner's batch, which is the part `share` of all of theirs.
  void Step(const TensorDict& terms, int64_t frames, double share);

  // The mean of each scalar in the terms since the last call, over steps and
  // learners; with grad_norm, lr and gradient_steps.
  Metrics TakeMetrics();

  // At first optimizer.lr. A decay applies on top of it, and groups' rates keep
  // their proportion to it. All learners must set the same. Save keeps it.
  double learning_rate() const { return learning_rate_.start; }
  void SetLearningRate(double rate);

  TensorDict Save() const;
  void Load(const TensorDict& state);

 private:
  friend class GradientStep;

  // The second half of Step. `prepare` gets the next batch ready: on the CPU as
  // SumWhile's work, and on a device once the step is queued.
  void Descend(const TensorDict& terms, int64_t frames, double share,
               c10::function_ref<void()> prepare);

  Learners learners_;
  Schedule learning_rate_;
  bool is_rate_set_ = false;
  Adam adam_;
  // Null on the CPU.
  std::shared_ptr<internal::DeviceDescent> on_device_;
  Metrics sums_;
  int64_t steps_ = 0;
  double last_rate_ = 0;
};

}  // namespace tandem

#endif  // TANDEM_TRAINERS_OPTIMIZER_H_

// Optimizer: the data-parallel Adam of an Algorithm, configured by the config
// section "optimizer".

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

// Reads a schedule from the keys NAME, NAME_decay and NAME_end of an
// algorithm's section. Throws ArgError.
Schedule ReadSchedule(const Args& section, const std::string& name,
                      double fallback, int64_t decay_frames);

// An algorithm's own defaults for keys of the section "optimizer".
struct OptimizerDefaults {
  double max_grad_norm = 0.5;
};

// All learners take each step together, on their summed gradients. On a GPU,
// only TakeMetrics synchronises.
class Optimizer {
 public:
  // Throws ArgError for a bad key.
  Optimizer(const AlgorithmInputs& inputs, const TensorDict& parameters,
            const OptimizerDefaults& defaults = {});

  // Backpropagates terms["loss"] and takes a step, at the learning rate for
  // `frames`. The loss must be a mean over this learner's batch, and `share`
  // that batch's fraction of the global batch.
  void Step(const TensorDict& terms, int64_t frames, double share);

  // Returns the mean of each scalar term since the last call, over steps and
  // learners, along with grad_norm, lr and gradient_steps.
  Metrics TakeMetrics();

  // The base learning rate, initially optimizer.lr. Any decay applies on top of
  // it, and parameter groups keep their ratio to it. All learners must set the
  // same rate. Save includes it.
  double learning_rate() const { return learning_rate_.start; }
  void SetLearningRate(double rate);

  TensorDict Save() const;
  void Load(const TensorDict& state);

 private:
  friend class GradientStep;

  // The second half of Step. `prepare` gets the next batch ready: on the CPU as
  // SumWhile's work, and on a device once the step is queued.
  void Apply(const TensorDict& terms, int64_t frames, double share,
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

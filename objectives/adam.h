#ifndef TANDEM_OBJECTIVES_ADAM_H_
#define TANDEM_OBJECTIVES_ADAM_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

class Adam;

namespace internal {

class FlatParameters;

// Adam::Step on a device, in two parts. The first counts a step, and gives the
// host's numbers for it. The second takes those on the device, waits for
// nothing, can be captured, and gives the norm. It leaves the gradient clipped.
TensorDict CountStep(Adam& adam, double learning_rate);
at::Tensor StepOnDevice(Adam& adam, const TensorDict& numbers);
// All that the second writes into.
std::vector<at::Tensor> TensorsOf(Adam& adam);

}  // namespace internal

struct AdamOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  // A gradient with a greater norm, over all parameters together, is scaled
  // down to this one.
  double max_grad_norm = std::numeric_limits<double>::infinity();
  // Each step first multiplies a parameter by 1 - weight_decay * its learning
  // rate, as in AdamW.
  double weight_decay = 0;
};

// Parameters with a learning rate and a weight decay of their own.
struct AdamGroup {
  TensorDict parameters;
  // Times the rate that Step is given.
  double rate_factor = 1;
  double weight_decay = 0;
};

// Adam with gradient clipping, as clip_grad_norm_ and torch::optim::Adam do it,
// but in one pass over a flat buffer. A parameter without a gradient counts as
// having a zero one. Not thread-safe.
class Adam {
 public:
  // Moves the parameters into the buffer, so put them on their device first.
  // They must share that and a dtype. Those that require no gradient are left
  // alone, and one listed twice counts once. Each follows the first of the
  // groups that has it, or else the options.
  explicit Adam(const TensorDict& parameters, const AdamOptions& options = {},
                const std::vector<AdamGroup>& groups = {});
  Adam(Adam&& other) noexcept;
  Adam& operator=(Adam&& other) noexcept;
  ~Adam();

  void ZeroGrad();

  // Returns the gradient's norm before clipping.
  double Step(double learning_rate);

  // All gradients in one vector, not a copy: what several learners add up
  // before Step.
  const at::Tensor& Gradients();

  // The moments under the parameters' keys, not copies, and the count of steps.
  // Load throws, having changed nothing, if a key or a shape differs.
  TensorDict Save() const;
  void Load(const TensorDict& state);

 private:
  friend TensorDict internal::CountStep(Adam& adam, double learning_rate);
  friend at::Tensor internal::StepOnDevice(Adam& adam,
                                           const TensorDict& numbers);
  friend std::vector<at::Tensor> internal::TensorsOf(Adam& adam);

  // A part of the buffer whose parameters are all stepped alike.
  struct Stretch {
    int64_t start;
    int64_t end;
    double rate_factor;
    double weight_decay;

    at::Tensor Of(const at::Tensor& flat) const;
  };

  AdamOptions options_;
  std::unique_ptr<internal::FlatParameters> flat_;
  std::vector<Stretch> stretches_;
  at::Tensor mean_;
  at::Tensor variance_;
  int64_t steps_ = 0;
};

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_ADAM_H_

// Adam and AdamW, with gradient clipping and parameter groups.
//
//   Adam adam(policy->Parameters(), {.max_grad_norm = 0.5});
//   adam.ZeroGrad();
//   loss.backward();
//   adam.Step(3e-4);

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
  // Clips the global norm of the gradient.
  double max_grad_norm = std::numeric_limits<double>::infinity();
  // Each step first multiplies a parameter by 1 - weight_decay * its learning
  // rate, as in AdamW.
  double weight_decay = 0;
};

// A parameter group, with its own learning rate and weight decay.
struct AdamGroup {
  TensorDict parameters;
  // Multiplies the learning rate that Step is given.
  double lr_scale = 1;
  double weight_decay = 0;
};

// Adam with gradient clipping, as clip_grad_norm_ and torch::optim::Adam do it,
// but in one pass over a flat buffer. A parameter without a gradient counts as
// having a zero one. Not thread-safe.
class Adam {
 public:
  // Moves the parameters into the flat buffer, so put them on their device
  // first. They must share one device and dtype. Parameters that require no
  // gradient are skipped, and one that is listed twice counts once. Each
  // parameter follows the first group that has it, or else `options`.
  explicit Adam(const TensorDict& parameters, const AdamOptions& options = {},
                const std::vector<AdamGroup>& groups = {});
  Adam(Adam&& other) noexcept;
  Adam& operator=(Adam&& other) noexcept;
  ~Adam();

  void ZeroGrad();

  // Returns the gradient's norm before clipping.
  double Step(double learning_rate);

  // The flat gradient buffer, not a copy. Several learners all-reduce it before
  // Step.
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
  struct GroupRange {
    int64_t start;
    int64_t end;
    double lr_scale;
    double weight_decay;

    at::Tensor Of(const at::Tensor& flat) const;
  };

  AdamOptions options_;
  std::unique_ptr<internal::FlatParameters> flat_;
  std::vector<GroupRange> ranges_;
  at::Tensor mean_;
  at::Tensor variance_;
  int64_t steps_ = 0;
};

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_ADAM_H_

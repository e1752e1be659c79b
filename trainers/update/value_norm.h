#ifndef TANDEM_TRAINERS_UPDATE_VALUE_NORM_H_
#define TANDEM_TRAINERS_UPDATE_VALUE_NORM_H_

#include "tandem/objectives/value_estimators.h"
#include "tandem/trainers/algorithm.h"

namespace tandem {

// Lets a critic learn values of any scale: it predicts (value - mean) /
// deviation, by the running moments of all value targets so far. On a device it
// waits for nothing.
class ValueNorm {
 public:
  explicit ValueNorm(const AlgorithmInputs& inputs);

  // As Gae, for such a critic. It adds the rollout's targets to the moments,
  // and leaves "value_target" and "advantage" in the units of those. All
  // learners must call it alike.
  void Gae(TensorDictModule& value, TensorDict& rollout,
           const LambdaOptions& options, const Context& context);

  // "count", "mean" and "variance", in float64.
  TensorDict Save() const { return moments_.Clone(); }
  void Load(const TensorDict& state);

 private:
  at::Tensor Deviation() const;
  // Of some targets, less the present mean. `mask` may be undefined.
  void Add(const at::Tensor& centred, const at::Tensor& mask);

  Learners learners_;
  TensorDict moments_;
};

}  // namespace tandem

#endif  // TANDEM_TRAINERS_UPDATE_VALUE_NORM_H_

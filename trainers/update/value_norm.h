#ifndef TANDEM_TRAINERS_UPDATE_VALUE_NORM_H_
#define TANDEM_TRAINERS_UPDATE_VALUE_NORM_H_

#include "tandem/objectives/value_estimators.h"
#include "tandem/trainers/algorithm.h"

namespace tandem {

// Value normalisation: the critic predicts (value - mean) / std, by the running
// moments of all value targets so far, so it learns returns of any scale. On a
// GPU it does not synchronise.
class ValueNorm {
 public:
  explicit ValueNorm(const AlgorithmInputs& inputs);

  // Gae for such a critic. It adds the rollout's targets to the moments, and
  // writes "value_target" and "advantage" in normalised units. All learners
  // must call it together.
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

#ifndef TANDEM_ENVS_CORE_VALUE_CHECK_H_
#define TANDEM_ENVS_CORE_VALUE_CHECK_H_

#include <vector>

#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Finds the values in a collector's buffers that would ruin training: a reward
// that is not finite, NaN in an observation, or a category outside its spec.
class ValueCheck {
 public:
  // `layout` is the collector's. Of the observations, only `inputs` count.
  ValueCheck(const EnvSpecs& specs, const std::vector<Key>& inputs,
             const TensorDict& layout);

  // Throws, naming the key and the value.
  void Run() const;

 private:
  struct Entry {
    Key key;
    at::Tensor values;  // [steps, environments, ...]
    bool needs_finite = false;
    at::Tensor last_category;  // Undefined for floats.

    at::Tensor Wrong() const;
  };

  std::vector<Entry> entries_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_VALUE_CHECK_H_

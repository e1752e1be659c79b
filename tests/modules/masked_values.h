// Action values with a mask, and how often a policy takes each action.

#ifndef TANDEM_TESTS_MODULES_MASKED_VALUES_H_
#define TANDEM_TESTS_MODULES_MASKED_VALUES_H_

#include "tandem/tests/support/tensors.h"

namespace tandem::test {

constexpr int64_t kRows = 20'000;
constexpr Context kDeterministic = {.actions = ActionMode::kDeterministic};

inline TensorDict Rows() {
  return {{{"action_value", Floats({1, 9, 5, 2}).expand({kRows, 4})},
           {"mask", Bools({1, 0, 1, 0}).expand({kRows, 4})}},
          {kRows}};
}

inline at::Tensor Shares(TensorDictModule& policy) {
  Rng rng(0);
  return policy.Forward(Rows(), {.rng = &rng})["action"].bincount({}, 4).div(
      kRows);
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_MODULES_MASKED_VALUES_H_

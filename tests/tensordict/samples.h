// Containers for the tests of operations on values.

#ifndef TANDEM_TESTS_TENSORDICT_SAMPLES_H_
#define TANDEM_TESTS_TENSORDICT_SAMPLES_H_

#include <ATen/ops/full.h>

#include "tandem/tensordict/arithmetic.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {

inline TensorDict Sample() {
  return {{{"a", Floats({1, 2})}, {{"n", "b"}, Counting({2, 3})}}, {2}};
}

// The same keys in the other order.
inline TensorDict Other() {
  return {{{{"n", "b"}, at::full({2, 3}, 2.0F)}, {"a", Floats({10, 2})}}, {2}};
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_TENSORDICT_SAMPLES_H_

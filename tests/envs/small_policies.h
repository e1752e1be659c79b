// Policies for the tests of collecting.

#ifndef TANDEM_TESTS_ENVS_SMALL_POLICIES_H_
#define TANDEM_TESTS_ENVS_SMALL_POLICIES_H_

#include <ATen/ops/full.h>

#include <cstdint>

#include "tandem/modules/wrap.h"

namespace tandem::test {

inline ModulePtr Constant(int64_t action) {
  return Wrap(
      [action](const at::Tensor& x) {
        return at::full({x.size(0)}, action, x.options().dtype(at::kLong));
      },
      {"observation"}, {"action"});
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_ENVS_SMALL_POLICIES_H_

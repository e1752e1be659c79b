// Networks for the tests of functional calls.

#ifndef TANDEM_TESTS_MODULES_NETWORKS_H_
#define TANDEM_TESTS_MODULES_NETWORKS_H_

#include <ATen/Context.h>
#include <ATen/ops/randn.h>
#include <torch/nn/modules/rnn.h>

#include "tandem/modules/mlp.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {

inline TensorDict Input() {
  at::manual_seed(7);
  return {{{"x", at::randn({3, 4})},
           {"h", at::randn({3, 8})},
           {"image", at::randn({3, 2, 6, 6})},
           {"sequence", at::randn({3, 2, 4})},
           {"index", Longs({1, 0, 1})},
           {"is_init", Bools({0, 1, 0}).view({3, 1})}},
          {3}};
}

inline ModulePtr GruCell() {
  return Wrap(torch::nn::GRUCell(4, 8), {"x", "h"}, {"y"},
              {.optional_keys = {"h"}});
}
inline ModulePtr Critic() { return Wrap(Mlp(4, {5}, 1), {"x"}, {"y"}); }

}  // namespace tandem::test

#endif  // TANDEM_TESTS_MODULES_NETWORKS_H_

// Small environments for the tests of transforms.

#ifndef TANDEM_TESTS_ENVS_TRANSFORM_HELPERS_H_
#define TANDEM_TESTS_ENVS_TRANSFORM_HELPERS_H_

#include <ATen/ops/full.h>

#include <memory>
#include <utility>

#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/wrap.h"

namespace tandem::test {

inline std::unique_ptr<Env> Gadget(int64_t batch = 3) {
  return MakeEnv("Gadget", {.batch = batch});
}

inline TransformPtr Then(TransformPtr first, TransformPtr second) {
  return Compose({std::move(first), std::move(second)});
}

// Acts by the specs alone, and so alike in all arrangements.
inline TensorDict Play(const std::unique_ptr<Env>& env) {
  return Rollout(env, nullptr, {.steps = 8});
}

// Its row 1 counts 0, 1, 2 and then ends, and each reward is 2.
inline TensorDict Counted(const TransformPtr& transform, int64_t steps = 5) {
  const ModulePtr two = Wrap(
      [](const at::Tensor& done) {
        return at::full({done.size(0)}, 2, at::kLong);
      },
      {"done"}, {"action"});
  return Rollout(Transformed(MakeEnv("Counter", {.batch = 4}), transform), two,
                 {.steps = steps});
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_ENVS_TRANSFORM_HELPERS_H_

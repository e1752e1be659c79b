#include "tandem/modules/core/step_through.h"

#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>
#include <c10/util/FunctionRef.h>

#include <vector>

#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {

void StepThrough(const TensorDictModule& module, TensorDict& data,
                 c10::function_ref<void(TensorDict&)> step) {
  TORCH_CHECK(data.batch_dims() > 0 && data.Contains(kIsInit),
              "in sequence mode the module that writes ",
              module.out_keys().front(),
              " needs time as the last batch dim, and the flag \"is_init\"");
  const int64_t time = data.batch_dims() - 1;
  std::vector<Key> inputs = module.in_keys();
  if (!Has(inputs, kIsInit)) inputs.emplace_back(kIsInit);
  const auto states = module.state_spec().Leaves();

  std::vector<TensorDict> steps =
      Unbind(data.Select(inputs, /*strict=*/false), time);
  for (size_t t = 0; t < steps.size(); ++t) {
    for (const auto& [key, spec] : states) {
      if (t == 0) break;
      const at::Tensor carried = steps[t - 1].Get(Next(key));
      std::vector<int64_t> shape = steps[t].batch_size().vec();
      shape.resize(carried.dim(), 1);
      steps[t].Set(
          key, at::where(steps[t].Get(kIsInit).reshape(shape),
                         steps[t].Get(key, at::zeros_like(carried)), carried));
    }
    step(steps[t]);
  }
  for (const Key& key : module.out_keys()) {
    std::vector<at::Tensor> values;
    values.reserve(steps.size());
    for (const TensorDict& one : steps) values.push_back(one.Get(key));
    data.Set(key, at::stack(values, time));
  }
}

}  // namespace tandem::internal

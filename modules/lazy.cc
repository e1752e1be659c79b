#include "tandem/modules/lazy.h"

#include <ATen/core/grad_mode.h>
#include <c10/core/InferenceMode.h>
#include <c10/util/FunctionRef.h>

#include <vector>

#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/modules/func/layer.h"
#include "tandem/specs/step_keys.h"

namespace tandem {

bool IsInitialized(const TensorDictModule& module) {
  bool pending = false;
  internal::ForEachModule(module, [&](const TensorDictModule& each) {
    pending = pending || internal::PartsOf(each).pending;
  });
  return !pending;
}

void Initialize(TensorDictModule& module, const Composite& inputs) {
  if (IsInitialized(module)) return;
  const std::vector<int64_t> one = {1};
  TensorDict data =
      internal::Blank(inputs, inputs.shape().empty() ? at::IntArrayRef(one)
                                                     : at::IntArrayRef());
  for (const auto& [key, value] :
       internal::Blank(module.input_spec(), data.batch_size()).Leaves()) {
    if (!data.Contains(key)) data.Set(key, value);
  }
  for (const Key& key : module.in_keys()) {
    TORCH_CHECK(
        data.Contains(key) || internal::Has(module.optional_keys(), key),
        "a lazy module cannot take its size without a spec for the input ", key,
        "; declare an input_spec, or call the module once");
  }

  const at::NoGradGuard no_grad;
  const internal::ScopedEvaluation evaluation(module);
  const internal::ScopedSeed undisturbed(Rng(0));
  module.Forward(data, {.actions = ActionMode::kDeterministic});
}

namespace internal {

void LazyStart::Defer(TensorDictModule& module) {
  seed_ = SeedFromGlobalGenerator();
  PartsOf(module).pending = true;
}

void LazyStart::Run(TensorDictModule& module, const at::Tensor& input,
                    c10::function_ref<void()> build) const {
  TORCH_CHECK(!InsideTransform(), "the lazy module that writes ",
              module.out_keys().front(),
              " cannot take its size inside a function transform; use "
              "Initialize first");
  // Tensors that are made in inference mode could never be trained.
  const c10::InferenceMode normal(false);
  const ScopedSeed seed(seed_);
  build();
  PartsOf(module).pending = false;
  module.SetTraining(module.training());
  if (!input.defined()) return;
  module.To(input.device());
  if (input.is_floating_point()) module.To(input.scalar_type());
}

}  // namespace internal
}  // namespace tandem

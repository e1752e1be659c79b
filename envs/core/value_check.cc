#include "tandem/envs/core/value_check.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

// Without an early exit, so that the compiler vectorises it.
bool AreFiniteFloats(const at::Tensor& values) {
  if (!IsDense<float>(values)) return false;
  int others = 0;
  for (const float value :
       std::span(values.const_data_ptr<float>(), values.numel())) {
    others |= static_cast<int>(!std::isfinite(value));
  }
  return others == 0;
}

}  // namespace

ValueCheck::ValueCheck(const EnvSpecs& specs, const std::vector<Key>& inputs,
                       const TensorDict& layout) {
  const auto buffer = [&](const Key& key) {
    return layout.Get(key).transpose(0, 1);
  };
  if (const Key reward = {"next", "reward"}; layout.Contains(reward))
    entries_.push_back({reward, buffer(reward), /*needs_finite=*/true});
  for (const auto& [key, spec] : specs.observation.Leaves()) {
    if (std::ranges::count(inputs, key) == 0 || spec.dtype() == at::kBool)
      continue;
    if (spec.kind() == Spec::Kind::kCategorical ||
        spec.kind() == Spec::Kind::kMultiCategorical) {
      entries_.push_back(
          {.key = key, .values = buffer(key), .last_category = spec.high()});
    } else if (at::isFloatingType(spec.dtype())) {
      entries_.push_back({key, buffer(key)});
    }
  }
}

at::Tensor ValueCheck::Entry::Wrong() const {
  if (last_category.defined())
    return values.lt(0).logical_or(values.gt(last_category));
  return needs_finite ? values.isfinite().logical_not() : values.isnan();
}

void ValueCheck::Run() const {
  // So that a device is waited for once.
  at::Tensor any;
  for (const Entry& entry : entries_) {
    if (AreFiniteFloats(entry.values) && !entry.last_category.defined())
      continue;
    const at::Tensor own = entry.Wrong().any();
    any = any.defined() ? any.logical_or(own.to(any.device())) : own;
  }
  if (!any.defined() || !any.item<bool>()) return;
  for (const Entry& entry : entries_) {
    const at::Tensor wrong = entry.values.masked_select(entry.Wrong());
    TORCH_CHECK(
        wrong.numel() == 0, "the environment gave ", entry.key, " the value ",
        wrong[0].item<double>(),
        entry.last_category.defined() ? ", which is outside its spec" : "");
  }
}

}  // namespace tandem::internal

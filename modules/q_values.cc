#include "tandem/modules/q_values.h"

#include <functional>
#include <optional>
#include <tuple>
#include <vector>

#include "tandem/modules/distributions.h"
#include "tandem/modules/operations/action_values.h"
#include "tandem/modules/operations/columns.h"
#include "tandem/modules/wrap.h"
#include "tandem/specs/spec.h"

namespace tandem {
namespace {

const char* LowerGreedy(int64_t actions, const TensorDictModule& self,
                        internal::plan::Lowering& lowering) {
  const internal::plan::Slot values = lowering.Read(self.in_keys()[0]);
  std::optional<internal::plan::Slot> mask;
  if (self.in_keys().size() > 1)
    mask = EmitCast(lowering, lowering.Read(self.in_keys()[1]), at::kBool);
  if (!lowering.IsVector(values, actions) ||
      (mask && !lowering.IsVector(*mask, actions, at::kBool)))
    return internal::plan::kOddInputs;
  const auto [action, chosen] = EmitGreedy(lowering, values, mask);
  lowering.Write(self.out_keys()[0], action);
  lowering.Write(self.out_keys()[1], chosen);
  return nullptr;
}

const char* LowerDueling(TensorDictModule& self,
                         internal::plan::Lowering& lowering) {
  const internal::plan::Slot value = lowering.Read(self.in_keys()[0]);
  const internal::plan::Slot advantages = lowering.Read(self.in_keys()[1]);
  if (!lowering.IsVector(value, 1) || !lowering.IsVector(advantages))
    return internal::plan::kOddInputs;
  lowering.Write(self.out_keys()[0], EmitDueling(lowering, value, advantages));
  return nullptr;
}

}  // namespace

ModulePtr GreedyAction(int64_t actions, const QValueOptions& options) {
  const auto masked = [actions, key = options.action_value](
                          const at::Tensor& values, const at::Tensor& mask) {
    TORCH_CHECK(values.dim() > 0 && values.size(-1) == actions, key,
                " must have ", actions,
                " values in its last dim, but has the shape ", values.sizes());
    const at::Tensor best = internal::Masked(values.detach(), mask).argmax(-1);
    return std::tuple(best, values.gather(-1, best.unsqueeze(-1)));
  };
  const std::vector<Key> out_keys = {options.action, options.chosen_value};
  const ModuleOptions declared = {
      .spec = Composite{{options.action, Categorical(actions)},
                        {options.chosen_value, Unbounded({1})}},
      .input_spec = Composite{{options.action_value, Unbounded({actions})}}};
  return internal::plan::WithHook(
      options.mask
          ? Wrap(masked, {options.action_value, *options.mask}, out_keys,
                 declared)
          : Wrap([masked](
                     const at::Tensor& values) { return masked(values, {}); },
                 {options.action_value}, out_keys, declared),
      std::bind_front(LowerGreedy, actions));
}

ModulePtr Dueling(const Key& state_value, const Key& advantages,
                  const Key& action_value) {
  const auto combine = [state_value](const at::Tensor& value,
                                     const at::Tensor& advantage) {
    const at::Tensor mean = advantage.mean(-1, /*keepdim=*/true);
    TORCH_CHECK(value.sizes() == mean.sizes(), state_value,
                " must have the shape ", mean.sizes(), ", not ", value.sizes());
    return advantage.add(value.sub(mean));
  };
  return internal::plan::WithHook(
      Wrap(combine, {state_value, advantages}, {action_value}), LowerDueling);
}

}  // namespace tandem

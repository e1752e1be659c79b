#include "tandem/modules/q_values.h"

#include <tuple>
#include <vector>

#include "tandem/modules/distributions.h"
#include "tandem/modules/plan/stock.h"
#include "tandem/modules/wrap.h"
#include "tandem/specs/spec.h"

namespace tandem {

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
  if (options.mask) {
    return Wrap(masked, {options.action_value, *options.mask}, out_keys,
                declared);
  }
  return AsStock(
      internal::Stock::kGreedy,
      Wrap([masked](const at::Tensor& values) { return masked(values, {}); },
           {options.action_value}, out_keys, declared));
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
  return AsStock(internal::Stock::kDueling,
                 Wrap(combine, {state_value, advantages}, {action_value}));
}

}  // namespace tandem

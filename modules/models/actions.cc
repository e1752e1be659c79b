#include "tandem/modules/models/actions.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/host_values.h"
#include "tandem/base/args.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/models/encoder.h"
#include "tandem/modules/operations/bounded_actions.h"
#include "tandem/modules/policies.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

// Each element of an action is centre + radius * a number from -1 to 1.
struct Units {
  explicit Units(const Spec& spec)
      : centre(ToVector<double>(spec.low())),
        radius(ToVector<double>(spec.high())) {
    // Spaces give the largest float for no bound.
    const auto is_bound = [](double x) { return std::abs(x) < 1e30; };
    for (size_t i = 0; i < centre.size(); ++i) {
      const double low = std::exchange(centre[i], 0);
      const double high = std::exchange(radius[i], 1);
      if (is_bound(low) && is_bound(high)) {
        centre[i] = (low + high) / 2;
        if (high > low) radius[i] = (high - low) / 2;
      } else {
        centre[i] = std::clamp(0.0, low, high);
      }
    }
  }

  bool are_plain() const {
    return std::ranges::count(centre, 0) + std::ranges::count(radius, 1) ==
           2 * std::ssize(centre);
  }

  std::vector<double> centre;
  std::vector<double> radius;
};

// How one leaf is drawn from so many outputs under `in_key`. Its other keys end
// with `suffix`.
struct LeafDraw {
  std::function<int64_t(const ActionLeaf&)> outputs;
  std::function<std::string(const ActionLeaf&)> in_key;
  std::function<NamedParts(const ActionLeaf&, const Key& in_key,
                           const std::string& suffix)>
      parts;
};

// Several leaves each get a slice of the head's outputs.
Acting ForEachLeaf(const std::vector<ActionLeaf>& leaves,
                   const LeafDraw& draw) {
  if (leaves.size() == 1) {
    const Key key = draw.in_key(leaves[0]);
    return {key, draw.outputs(leaves[0]), draw.parts(leaves[0], key, "")};
  }
  Acting acting = {.key = "action_parameters"};
  for (const ActionLeaf& leaf : leaves) {
    const std::string suffix = absl::StrCat("_", acting.parts.size());
    const Key key = draw.in_key(leaf) + suffix;
    NamedParts own = draw.parts(leaf, key, suffix);
    own.emplace(own.begin(), "slice",
                Slice(acting.key, acting.outputs, draw.outputs(leaf), key));
    acting.outputs += draw.outputs(leaf);
    acting.parts.emplace_back("action" + suffix, Named(std::move(own)));
  }
  return acting;
}

ModulePtr InForm(const ActionLeaf& leaf, const ModulePtr& sampler) {
  return IsVector(leaf.form.spec()) ? sampler
                                    : WithActionForm(sampler, leaf.form.spec());
}

NamedParts NormalFor(const ActionLeaf& leaf, const Key& loc, const Key& scale,
                     double initial, bool normalized) {
  const int64_t size = leaf.form.size();
  const ModulePtr learned = LearnedScale(size, loc, scale, initial);
  ModulePtr to_units;
  if (Units units(leaf.clipped_to.value_or(leaf.form.spec()));
      normalized && !units.are_plain()) {
    learned->Parameters()["log_scale"].detach().add_(
        at::tensor(units.radius).log());
    // centre + radius x = (x + centre / radius) / (1 / radius)
    for (int64_t i = 0; i < size; ++i) {
      units.centre[i] /= -units.radius[i];
      units.radius[i] = 1 / units.radius[i];
    }
    to_units = Numbers(loc, {size}, loc, units.centre, units.radius);
  }
  return {{"units", to_units},
          {"scale", learned},
          {"sampler", InForm(leaf, SampleNormal(loc, scale, leaf.key))}};
}

bool HasFiniteRange(const ActionLeaf& leaf) {
  if (leaf.form.is_discrete()) return false;
  const at::Tensor width = leaf.form.spec().high().sub(leaf.form.spec().low());
  return width.isfinite().logical_and(width.gt(0)).all().item<bool>();
}

std::vector<ActionLeaf> BoundedLeaves(const EnvSpecs& specs,
                                      const char* model) {
  std::vector<ActionLeaf> leaves = ActionLeaves(specs);
  if (!std::ranges::all_of(leaves, HasFiniteRange)) {
    throw ArgError(c10::str("the model \"", model,
                            "\" needs continuous actions with finite bounds "
                            "that differ, but the environment has ",
                            specs.action));
  }
  return leaves;
}

ModulePtr SquashInto(const ActionLeaf& leaf, const Key& in_key) {
  const Spec spec = leaf.form.spec().To(at::kCPU);
  return FunctionLayer(
      "Squash", {in_key}, {leaf.key},
      [spec](const std::vector<at::Tensor>& inputs) {
        const at::Tensor& x = inputs[0];
        const at::TensorOptions options = x.options().dtype(spec.dtype());
        const at::Tensor low = FromHost(spec.low(), options);
        const at::Tensor high = FromHost(spec.high(), options);
        const at::Tensor unit = x.tanh().add(1).reshape(
            ReplacePrefix(spec.shape(), 0, x.sizes().slice(0, x.dim() - 1)));
        return std::vector{
            low.add(unit.to(spec.dtype()).mul(high.sub(low).div(2)))
                .clamp(low, high)};
      },
      [spec, size = leaf.form.size()](TensorDictModule& self,
                                      plan::Lowering& lowering) -> const char* {
        const plan::Slot input = lowering.Read(self.in_keys().front());
        if (spec.dtype() != at::kFloat) return "its action is not float32";
        if (!lowering.IsVector(input, size)) return plan::kOddInputs;
        lowering.Write(self.out_keys().front(),
                       EmitSquash(lowering, input, spec));
        return nullptr;
      });
}

// Null if the leaf is such a vector already.
ModulePtr ActionAsInput(const ActionLeaf& leaf, bool normalized,
                        const Key& out_key) {
  const Spec& spec = leaf.form.spec();
  const Units units(spec);
  if (normalized && !units.are_plain())
    return Numbers(leaf.key, spec.shape(), out_key, units.centre, units.radius);
  return IsVector(spec) ? nullptr : Numbers(leaf.key, spec.shape(), out_key);
}

}  // namespace

std::vector<ActionLeaf> ActionLeaves(const EnvSpecs& specs) {
  std::vector<ActionLeaf> leaves;
  for (const auto& [key, spec] : specs.action.Leaves()) {
    try {
      leaves.push_back({key, ActionForm(Index(spec, {0}))});
    } catch (const c10::Error& error) {
      throw ArgError(c10::str("a built-in model cannot choose the action ", key,
                              ", which is ", spec, ": ", error.msg()));
    }
    for (const auto& [action, mask] : specs.action_masks) {
      if (action == key) leaves.back().mask = mask;
    }
    for (const auto& [action, inner] : specs.provenance.clipped) {
      if (action == key && !leaves.back().clipped_to)
        leaves.back().clipped_to = Index(inner, {0});
    }
  }
  if (leaves.empty()) throw ArgError("the environment has no action");
  return leaves;
}

Acting StochasticActions(const std::vector<ActionLeaf>& leaves,
                         double initial_scale, bool normalized) {
  return ForEachLeaf(
      leaves,
      {.outputs =
           [](const ActionLeaf& leaf) {
             const std::vector<int64_t>& counts = leaf.form.counts();
             return counts.empty() ? leaf.form.size()
                                   : std::reduce(counts.begin(), counts.end());
           },
       .in_key =
           [](const ActionLeaf& leaf) {
             return leaf.form.is_discrete() ? "logits" : "loc";
           },
       .parts = [&](const ActionLeaf& leaf, const Key& in_key,
                    const std::string& suffix) -> NamedParts {
         if (!leaf.form.is_discrete()) {
           return NormalFor(leaf, in_key, "scale" + suffix, initial_scale,
                            normalized);
         }
         const SamplerOptions options = {.mask = leaf.mask};
         return {{"sampler", IsIndex(leaf.form.spec())
                                 ? SampleCategorical(in_key, leaf.key, options)
                                 : InForm(leaf, SampleMultiCategorical(
                                                    leaf.form.counts(), in_key,
                                                    leaf.key, options))}};
       }});
}

Acting DeterministicActions(const EnvSpecs& specs) {
  return ForEachLeaf(
      BoundedLeaves(specs, "deterministic_actor_critic"),
      {.outputs = [](const ActionLeaf& leaf) { return leaf.form.size(); },
       .in_key = [](const ActionLeaf& /*leaf*/) { return "loc"; },
       .parts = [](const ActionLeaf& leaf, const Key& in_key,
                   const std::string& /*suffix*/) -> NamedParts {
         return {{"squash", SquashInto(leaf, in_key)}};
       }});
}

ModulePtr NoisyPolicy(const ModulePtr& actor, const EnvSpecs& specs) {
  return EpsilonGreedy(
      GaussianNoise(actor, 0.1,
                    {.spec = specs.action, .relative_to_bounds = true}),
      0, {.spec = specs.action});
}

Acting SquashedActions(const EnvSpecs& specs) {
  return ForEachLeaf(
      BoundedLeaves(specs, "soft_actor_critic"),
      {.outputs = [](const ActionLeaf& leaf) { return 2 * leaf.form.size(); },
       .in_key = [](const ActionLeaf& /*leaf*/) { return "loc_and_log_scale"; },
       .parts = [](const ActionLeaf& leaf, const Key& in_key,
                   const std::string& suffix) -> NamedParts {
         const Key loc = "loc" + suffix;
         const Key scale = "scale" + suffix;
         return {
             {"split", SplitLocScale(in_key, loc, scale)},
             {"sampler", InForm(leaf, SampleTanhNormal(leaf.form.spec(), loc,
                                                       scale, leaf.key))}};
       }});
}

ActionInputs ActionsAsInputs(const EnvSpecs& specs, bool normalized) {
  ActionInputs inputs;
  for (const ActionLeaf& leaf : ActionLeaves(specs)) {
    const std::string name = absl::StrCat("action_input_", inputs.keys.size());
    const ModulePtr module = ActionAsInput(leaf, normalized, name);
    inputs.parts.emplace_back(name, module);
    inputs.keys.push_back(module == nullptr ? leaf.key : Key(name));
    inputs.width += leaf.form.size();
  }
  return inputs;
}

bool IsIndex(const Spec& action) {
  return action.kind() == Spec::Kind::kCategorical &&
         action.dtype() == at::kLong && action.shape().empty();
}

}  // namespace tandem::internal

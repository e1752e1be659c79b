#include "tandem/modules/core/module_specs.h"

#include <ATen/core/grad_mode.h>

#include <map>
#include <optional>
#include <ranges>
#include <variant>
#include <vector>

#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/modules/func/layer.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/specs/step_keys.h"

namespace tandem {
namespace internal {
namespace {

std::optional<Spec> FindLeaf(const Composite& specs, const Key& key) {
  return specs.Has(key) ? std::optional(specs.Get(key)) : std::nullopt;
}

// Only the leaves, each of which must be under one of `keys`.
Composite Checked(const Composite::Value& given, const std::vector<Key>& keys,
                  const char* kind) {
  Composite specs;
  if (const auto* leaf = std::get_if<Spec>(&given)) {
    TORCH_CHECK(keys.size() == 1, "a module with ", keys.size(), " ", kind,
                "s needs a composite spec, which says which key has which");
    specs.Set(keys.front(), *leaf);
  } else if (const auto* composite = std::get_if<Composite>(&given)) {
    for (const auto& [key, spec] : PerElement(*composite).Leaves()) {
      TORCH_CHECK(Has(keys, key), "the spec has ", key, ", which is no ", kind,
                  " of the module");
      specs.Set(key, spec);
    }
  }
  return specs;
}

Composite CheckedOutputs(const TensorDictModule& module,
                         const Composite::Value& given) {
  Composite specs = Checked(given, module.out_keys(), "out-key");
  TORCH_CHECK(!PartsOf(module).safe || !specs.Leaves().empty(),
              "the module that writes ", module.out_keys().front(),
              " cannot be safe without a spec");
  return specs;
}

std::optional<Spec> InputSpec(const TensorDictModule& module, const Key& key) {
  const ModuleParts& parts = PartsOf(module);
  if (parts.inputs.Has(key)) return parts.inputs.Get(key);
  if (parts.state.Has(key)) return parts.state.Get(key);
  for (const auto& [name, inner] : parts.modules) {
    if (Has(inner->in_keys(), key)) {
      if (std::optional<Spec> spec = InputSpec(*inner, key)) return spec;
    }
    // The later ones read what this one wrote.
    if (Has(inner->out_keys(), key)) break;
  }
  return std::nullopt;
}

Composite Collected(const TensorDictModule& module,
                    const std::vector<Key>& keys,
                    std::optional<Spec> (*find)(const TensorDictModule&,
                                                const Key&)) {
  Composite specs;
  for (const Key& key : keys) {
    const std::optional<Spec> spec = find(module, key);
    specs.Set(key, spec ? Composite::Value(*spec) : kNoSpec);
  }
  return specs;
}

struct Claims {
  std::map<Key, const TensorDictModule*> owners;
  std::vector<Composite> states;
};

// A module that declares a key speaks for those inside it.
void AddClaims(const TensorDictModule& module, std::vector<Key> spoken_for,
               Claims& claims) {
  Composite state;
  for (const auto& [key, spec] : PartsOf(module).state.Leaves()) {
    if (Has(spoken_for, key)) continue;
    spoken_for.push_back(key);
    const auto [owner, is_new] = claims.owners.emplace(key, &module);
    TORCH_CHECK(owner->second == &module,
                "two recurrent modules keep their state under ", key,
                "; give each a state_key of its own");
    if (is_new) state.Set(key, spec);
  }
  if (!state.Leaves().empty()) claims.states.push_back(state);
  for (const auto& [name, inner] : PartsOf(module).modules)
    AddClaims(*inner, spoken_for, claims);
}

}  // namespace

void Declare(TensorDictModule& module, const ModuleOptions& options) {
  ModuleParts& parts = PartsOf(module);
  for (const Key& key : options.optional_keys) {
    TORCH_CHECK(Has(module.in_keys(), key), "the optional key ", key,
                " is no in-key of the module");
  }
  parts.optional_keys = options.optional_keys;
  parts.safe = options.safe;
  parts.outputs = CheckedOutputs(module, options.spec);
  parts.inputs = Checked(options.input_spec, module.in_keys(), "in-key");
  parts.state = Checked(options.state_spec, module.in_keys(), "in-key");
  for (const auto& [key, spec] : parts.state.Leaves()) {
    TORCH_CHECK(Has(module.out_keys(), Next(key)), "a module whose state is ",
                key, " needs the out-key ", Next(key));
  }
}

Composite PerElement(const Composite& spec) {
  if (spec.shape().empty()) return Composite(spec).ClearDevice();
  Composite row = Index(
      spec, std::vector<at::indexing::TensorIndex>(spec.shape().size(), 0));
  TORCH_CHECK(
      row.Expand(spec.shape()) == spec,
      "a module's spec must be the same for every element of a batch, unlike ",
      spec);
  return row.ClearDevice();
}

Spec SpecOfAction(const Composite::Value& spec, const Key& action,
                  const char* user) {
  if (const auto* leaf = std::get_if<Spec>(&spec)) return *leaf;
  const auto* composite = std::get_if<Composite>(&spec);
  TORCH_CHECK(composite != nullptr && composite->Has(action), user,
              " needs a spec for ", action);
  return PerElement(*composite).Get(action);
}

std::optional<Spec> OutputSpec(const TensorDictModule& module, const Key& key) {
  const ModuleParts& parts = PartsOf(module);
  if (parts.outputs.Has(key)) return parts.outputs.Get(key);
  if (const std::optional<Key> carried = WithinNext(key)) {
    if (std::optional<Spec> state = FindLeaf(parts.state, *carried))
      return state;
  }
  for (const auto& [name, inner] : std::views::reverse(parts.modules)) {
    if (Has(inner->out_keys(), key)) return OutputSpec(*inner, key);
  }
  return std::nullopt;
}

std::vector<Composite> StatesIn(
    const std::vector<const TensorDictModule*>& modules) {
  Claims claims;
  for (const TensorDictModule* module : modules) AddClaims(*module, {}, claims);
  return claims.states;
}

TensorDict Blank(const Composite& specs, at::IntArrayRef batch) {
  TensorDict data = specs.Zero(batch);
  for (const auto& [key, spec] : specs.Leaves()) {
    if (spec.kind() != Spec::Kind::kOneHot)
      data.Get(key).copy_(spec.Project(data.Get(key).fill_(1)));
  }
  return data;
}

TensorDict DryRun(TensorDictModule& module, const TensorDict& data,
                  ActionMode actions) {
  Rng rng(0);
  const at::NoGradGuard no_grad;
  const ScopedSeed seed(rng);
  // Or a batch norm would learn from made-up values.
  const ScopedEvaluation evaluation(module);
  return module.Forward(data, {.rng = &rng, .actions = actions})
      .Select(module.out_keys());
}

at::Tensor Draw(const Spec& spec, at::IntArrayRef batch, Rng& rng) {
  return Drawn([&](std::vector<int64_t> shape) {
    shape.insert(shape.end(), batch.begin(), batch.end());
    return spec.Rand(rng, shape);
  });
}

}  // namespace internal

Composite TensorDictModule::input_spec() const {
  return internal::Collected(*this, in_keys_, internal::InputSpec);
}

Composite TensorDictModule::output_spec() const {
  return internal::Collected(*this, out_keys_, internal::OutputSpec);
}

Composite TensorDictModule::state_spec() const {
  Composite all;
  for (const Composite& state : internal::StatesIn({this})) all.Update(state);
  return all;
}

void TensorDictModule::SetSpec(const Composite::Value& spec) {
  // Unless the wrapper has outputs or specs of its own.
  if (parts_.wraps && parts_.outputs.Leaves().empty() &&
      out_keys_ == module(0).out_keys()) {
    module(0).SetSpec(spec);
  } else {
    parts_.outputs = internal::CheckedOutputs(*this, spec);
  }
}

}  // namespace tandem

#include "tandem/modules/exploration.h"

#include <ATen/ops/linspace.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/accelerator/host_values.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/modules/distributions.h"
#include "tandem/modules/operations/action_values.h"
#include "tandem/modules/operations/bounded_actions.h"
#include "tandem/modules/operations/columns.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using Slots = std::vector<internal::plan::Slot>;

// The mask, unless the policy itself writes that.
std::vector<Key> MaskToRead(const ModulePtr& policy,
                            const ExplorationOptions& options) {
  if (!options.mask ||
      (policy != nullptr && internal::Has(policy->out_keys(), *options.mask)))
    return {};
  return {*options.mask};
}

// What the two kinds of exploration share.
class ExplorationBase : public Exploration {
 public:
  double amount() const final { return tensor(buffer_).item<double>(); }
  void SetAmount(double amount) final;

 protected:
  ExplorationBase(const ModulePtr& policy, Key buffer, double amount,
                  double most, const ExplorationOptions& options);

  const std::optional<Key>& mask() const { return mask_; }
  const at::Tensor& buffer() const { return tensor(buffer_); }
  Spec SpecOf(const Key& action) const;

 private:
  void DoForward(TensorDict& data, const Context& context) final;
  void Lower(internal::plan::Lowering& lowering);

  // What follows the policy inside.
  void Explore(TensorDict& data, const Context& context) const;

  // Replaces the actions.
  virtual void Perturb(TensorDict& data, Rng& rng) const = 0;
  // The same in a plan, for slots that fit these specs. Returns the new ones,
  // or none if its kernel does not take them.
  virtual Slots EmitDisturb(internal::plan::Lowering& lowering,
                            const Slots& slots,
                            const std::vector<Spec>& specs) const = 0;

  std::optional<Key> mask_;
  Key buffer_;
  double most_;
};

ExplorationBase::ExplorationBase(const ModulePtr& policy, Key buffer,
                                 double amount, double most,
                                 const ExplorationOptions& options)
    : Exploration(policy, MaskToRead(policy, options)),
      mask_(options.mask),
      buffer_(std::move(buffer)),
      most_(most) {
  internal::ModuleParts& parts = internal::PartsOf(*this);
  if (options.action == Key("action") &&
      !internal::Has(out_keys(), options.action)) {
    parts.actions = internal::SampledActions(*policy);
    if (const auto* all = std::get_if<Composite>(&options.spec);
        all != nullptr && actions().empty()) {
      for (const auto& [key, spec] : all->Leaves())
        parts.actions.push_back(key);
    }
  }
  if (actions().empty()) parts.actions = {options.action};
  for (const Key& action : actions()) {
    TORCH_CHECK(internal::Has(out_keys(), action), "the policy does not write ",
                action);
    if (!std::holds_alternative<std::monostate>(options.spec)) {
      const Spec spec =
          internal::SpecOfAction(options.spec, action, "exploration");
      // The policy may have been moved to a device before it is wrapped.
      parts.outputs.Set(action, device().is_cpu() ? spec : spec.To(device()));
    }
    TORCH_CHECK(internal::OutputSpec(*this, action).has_value(),
                "exploration needs a spec for ", action,
                ", and the policy has none");
  }
  parts.lower = [](TensorDictModule& self,
                   internal::plan::Lowering& lowering) -> const char* {
    static_cast<ExplorationBase&>(self).Lower(lowering);
    return nullptr;
  };
  AddBuffer(buffer_, at::zeros({}, device()));
  SetAmount(amount);
}

void ExplorationBase::SetAmount(double amount) {
  TORCH_CHECK(amount >= 0 && amount <= most_, buffer_, " must lie from 0 to ",
              most_, ", but is ", amount);
  buffer().fill_(amount);
}

Spec ExplorationBase::SpecOf(const Key& action) const {
  if (const std::optional<Spec> spec = internal::OutputSpec(*this, action))
    return *spec;
  TORCH_CHECK(false, "exploration needs a spec for ", action,
              ", and the policy no longer has one");
}

void ExplorationBase::DoForward(TensorDict& data, const Context& context) {
  data = inner().Forward(data, context);
  Explore(data, context);
}

void ExplorationBase::Lower(internal::plan::Lowering& lowering) {
  lowering.Add(inner());
  Slots slots;
  std::vector<Spec> specs;
  bool fits = true;
  for (const Key& key : actions()) {
    const internal::plan::SlotInfo& info =
        lowering.info(slots.emplace_back(lowering.Read(key)));
    const Spec& spec = specs.emplace_back(SpecOf(key));
    fits = fits && info.dtype == spec.dtype() &&
           spec.shape() == at::IntArrayRef(info.shape);
  }
  slots = fits ? EmitDisturb(lowering, slots, specs) : Slots();
  for (size_t i = 0; i < slots.size(); ++i)
    lowering.Write(actions()[i], slots[i]);
  if (!slots.empty()) return;
  std::vector<Key> read = actions();
  if (mask_) read.push_back(*mask_);
  lowering.EmitOpaque(*this, internal::plan::kOddInputs, read, actions(),
                      std::bind_front(&ExplorationBase::Explore, this));
}

void ExplorationBase::Explore(TensorDict& data, const Context& context) const {
  if (context.actions == ActionMode::kDeterministic) return;
  for (const Key& key : actions()) {
    const Spec spec = SpecOf(key);
    const at::Tensor action = data.Get(key);
    const int64_t batch_dims = action.dim() - std::ssize(spec.shape());
    TORCH_CHECK(batch_dims >= data.batch_dims() &&
                    action.sizes().slice(batch_dims) == spec.shape(),
                "the policy wrote ", key, " with the shape ", action.sizes(),
                ", which is not the batch size ", data.batch_size(),
                " followed by the shape of ", spec);
  }
  Rng rng = context.NewStream();
  Perturb(data, rng);
}

class EpsilonGreedyModule final : public ExplorationBase {
 public:
  EpsilonGreedyModule(const ModulePtr& policy, double epsilon,
                      const ExplorationOptions& options)
      : ExplorationBase(policy, "epsilon", epsilon, 1, options),
        spread_(options.epsilon_spread) {
    TORCH_CHECK(
        spread_ >= 0 && std::isfinite(spread_),
        "the spread of epsilon must be finite and not negative, but is ",
        spread_);
    const Spec spec = SpecOf(actions().front());
    TORCH_CHECK(!mask() || (actions().size() == 1 &&
                            spec.kind() == Spec::Kind::kCategorical),
                "EpsilonGreedy can mask only a Categorical action, not ", spec);
  }

  std::string name() const override { return "EpsilonGreedy"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<EpsilonGreedyModule>(*this);
  }

 private:
  void Perturb(TensorDict& data, Rng& rng) const override {
    at::Tensor explores;
    for (const Key& key : actions()) {
      const Spec spec = SpecOf(key);
      const at::Tensor action = data.Get(key);
      const at::IntArrayRef batch =
          action.sizes().slice(0, action.dim() - spec.shape().size());
      if (!explores.defined()) {
        explores = internal::UniformNoise(batch, action.device(), rng)
                       .lt(EpsilonsOf(batch));
      }
      std::vector<int64_t> one_each = explores.sizes().vec();
      one_each.resize(action.dim(), 1);
      data.Set(key,
               at::where(explores.reshape(one_each),
                         Drawn(data, action, spec, rng).to(action.options()),
                         action));
    }
  }

  at::Tensor EpsilonsOf(at::IntArrayRef batch) const {
    if (spread_ == 0) return buffer();
    return buffer().pow(at::linspace(1, 1 + spread_,
                                     c10::multiply_integers(batch),
                                     buffer().options())
                            .view(batch));
  }

  at::Tensor Drawn(const TensorDict& data, const at::Tensor& action,
                   const Spec& spec, Rng& rng) const {
    const std::optional<Key>& key = mask();
    if (!key) {
      return internal::Draw(
          spec, action.sizes().slice(0, action.dim() - spec.shape().size()),
          rng);
    }
    const at::Tensor equal = at::zeros(
        internal::ReplacePrefix({spec.categories()}, 0, action.sizes()),
        action.device());
    return CategoricalDistribution(equal, data.Get(*key)).Sample(rng);
  }

  Slots EmitDisturb(internal::plan::Lowering& lowering, const Slots& slots,
                    const std::vector<Spec>& specs) const override {
    // The operation keeps its draws as float32.
    constexpr int64_t kMaxCategories = 1 << 24;
    for (const Spec& spec : specs) {
      const bool index = spec.dtype() == at::kLong && spec.is_discrete() &&
                         spec.categories() <= kMaxCategories;
      if (!index && spec.dtype() != at::kFloat) return {};
    }
    std::optional<internal::plan::Slot> allowed;
    if (const std::optional<Key>& key = mask()) {
      allowed = EmitCast(lowering, lowering.Read(*key), at::kBool);
      if (!specs[0].shape().empty() ||
          !lowering.IsVector(*allowed, specs[0].categories(), at::kBool))
        return {};
    }
    return EmitEpsilonGreedy(lowering, buffer(), spread_, slots, specs,
                             allowed);
  }

  double spread_;
};

class GaussianNoiseModule final : public ExplorationBase {
 public:
  GaussianNoiseModule(const ModulePtr& policy, double sigma,
                      const ExplorationOptions& options)
      : ExplorationBase(policy, "sigma", sigma,
                        std::numeric_limits<float>::max(), options),
        clip_(options.noise_clip),
        relative_(options.relative_to_bounds) {
    TORCH_CHECK(clip_ >= 0, "noise_clip must not be negative, but is ", clip_);
    for (const Key& action : actions()) {
      const Spec spec = SpecOf(action);
      TORCH_CHECK(!spec.is_discrete() && at::isFloatingType(spec.dtype()),
                  "GaussianNoise needs a continuous action, not ", spec);
      TORCH_CHECK(!relative_ ||
                      spec.high().sub(spec.low()).isfinite().all().item<bool>(),
                  "relative noise needs finite bounds, not ", spec);
    }
    TORCH_CHECK(!options.mask, "only a discrete action can have a mask");
  }

  std::string name() const override { return "GaussianNoise"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<GaussianNoiseModule>(*this);
  }

 private:
  void Perturb(TensorDict& data, Rng& rng) const override {
    for (const Key& key : actions()) {
      const at::Tensor action = data.Get(key);
      const Spec spec = SpecOf(key);
      at::Tensor noise =
          internal::NormalNoise(action.sizes(), action.options(), rng)
              .mul(buffer());
      if (std::isfinite(clip_)) noise = noise.clamp(-clip_, clip_);
      if (relative_) {
        noise = noise.mul(internal::FromHost(spec.high().sub(spec.low()).div(2),
                                             action.options()));
      }
      data.Set(key, spec.Project(action.add(noise)));
    }
  }

  Slots EmitDisturb(internal::plan::Lowering& lowering, const Slots& slots,
                    const std::vector<Spec>& specs) const override {
    const auto is_float = [](const Spec& spec) {
      return spec.dtype() == at::kFloat;
    };
    if (!std::ranges::all_of(specs, is_float)) return {};
    return EmitGaussianNoise(lowering, buffer(), clip_, relative_, slots,
                             specs);
  }

  double clip_;
  bool relative_;
};

}  // namespace

std::unique_ptr<Distribution> Exploration::ActionDistribution(
    TensorDict& /*data*/, const Context& /*context*/) {
  TORCH_CHECK(false, "the actions of ", name(),
              " do not follow the distribution of the policy inside it, so an "
              "on-policy loss cannot score them");
}

std::shared_ptr<Exploration> EpsilonGreedy(const ModulePtr& policy,
                                           double epsilon,
                                           const ExplorationOptions& options) {
  return std::make_shared<EpsilonGreedyModule>(policy, epsilon, options);
}

std::shared_ptr<Exploration> GaussianNoise(const ModulePtr& policy,
                                           double sigma,
                                           const ExplorationOptions& options) {
  return std::make_shared<GaussianNoiseModule>(policy, sigma, options);
}

}  // namespace tandem

#include "tandem/modules/exploration.h"

#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/modules/distributions.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

// What the two kinds of exploration share.
class Disturbance : public Exploration {
 public:
  double amount() const final { return tensor(buffer_).item<double>(); }
  void SetAmount(double amount) final;

 protected:
  Disturbance(const ModulePtr& policy, Key buffer, double amount, double most,
              const ExplorationOptions& options);

 private:
  void DoForward(TensorDict& data, const Context& context) final;
  internal::StepFunction DoBind(const TensorDict& steps) final;

  // What follows the policy inside.
  void Explore(TensorDict& data, const Context& context) const;

  // True only if Disturb, with this stream, would leave so many actions alone.
  virtual bool Spares(int64_t /*actions*/, float /*amount*/,
                      Rng /*rng*/) const {
    return false;
  }

  virtual at::Tensor Disturb(const TensorDict& data, const at::Tensor& action,
                             const Spec& spec, const at::Tensor& amount,
                             Rng& rng) const = 0;

  Key action_;
  Key buffer_;
  double most_;
};

Disturbance::Disturbance(const ModulePtr& policy, Key buffer, double amount,
                         double most, const ExplorationOptions& options)
    : Exploration(policy, options.mask ? std::vector{*options.mask}
                                       : std::vector<Key>()),
      action_(options.action),
      buffer_(std::move(buffer)),
      most_(most) {
  TORCH_CHECK(internal::Has(out_keys(), action_), "the policy does not write ",
              action_);
  if (!std::holds_alternative<std::monostate>(options.spec)) {
    internal::PartsOf(*this).outputs.Set(
        action_, internal::SpecOfAction(options.spec, action_, "exploration"));
  }
  TORCH_CHECK(internal::OutputSpec(*this, action_).has_value(),
              "exploration needs a spec for ", action_,
              ", and the policy has none");
  AddBuffer(buffer_, at::zeros({}, device()));
  SetAmount(amount);
}

void Disturbance::SetAmount(double amount) {
  TORCH_CHECK(amount >= 0 && amount <= most_, buffer_, " must lie from 0 to ",
              most_, ", but is ", amount);
  tensor(buffer_).fill_(amount);
}

void Disturbance::DoForward(TensorDict& data, const Context& context) {
  data = inner().Forward(data, context);
  if (context.actions == ActionMode::kSample) Explore(data, context);
}

internal::StepFunction Disturbance::DoBind(const TensorDict& steps) {
  const std::optional<Spec> spec = internal::OutputSpec(*this, action_);
  const at::Tensor actions = steps.Get(action_);
  if (!spec || actions.sizes().slice(steps.batch_dims()) != spec->shape())
    return internal::BindForward(*this, steps);
  std::vector<Key> keys = in_keys();
  keys.insert(keys.end(), out_keys().begin(), out_keys().end());
  return [this, actions, act = internal::Bind(inner(), steps),
          rows = steps.batch_size()[1],
          read = steps.Select(keys, /*strict=*/false),
          now = 0.0F](int64_t t, const Context& context) mutable {
    act(t, context);
    if (context.actions == ActionMode::kDeterministic) return;
    if (t == 0) now = static_cast<float>(amount());
    if (context.rng != nullptr) {
      Rng advanced = *context.rng;
      if (Spares(rows, now, advanced.Split())) {
        *context.rng = advanced;
        return;
      }
    }
    TensorDict step = internal::StepOf(read, t);
    Explore(step, context);
    actions.select(0, t).copy_(step.Get(action_));
  };
}

void Disturbance::Explore(TensorDict& data, const Context& context) const {
  const std::optional<Spec> spec = internal::OutputSpec(*this, action_);
  if (!spec) {
    TORCH_CHECK(false, "exploration needs a spec for ", action_,
                ", and the policy no longer has one");
  }
  const at::Tensor action = data.Get(action_);
  const int64_t batch_dims = action.dim() - std::ssize(spec->shape());
  TORCH_CHECK(batch_dims >= data.batch_dims() &&
                  action.sizes().slice(batch_dims) == spec->shape(),
              "the policy wrote ", action_, " with the shape ", action.sizes(),
              ", which is not the batch size ", data.batch_size(),
              " followed by the shape of ", *spec);
  Rng rng = context.NewStream();
  data.Set(action_, Disturb(data, action, *spec, tensor(buffer_), rng));
}

class EpsilonGreedyModule final : public Disturbance {
 public:
  EpsilonGreedyModule(const ModulePtr& policy, double epsilon,
                      const ExplorationOptions& options)
      : Disturbance(policy, "epsilon", epsilon, 1, options),
        mask_(options.mask) {
    const Spec spec = output_spec()[options.action];
    TORCH_CHECK(!mask_ || spec.kind() == Spec::Kind::kCategorical,
                "EpsilonGreedy can mask only a Categorical action, not ", spec);
  }

  std::string name() const override { return "EpsilonGreedy"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<EpsilonGreedyModule>(*this);
  }

 private:
  at::Tensor Disturb(const TensorDict& data, const at::Tensor& action,
                     const Spec& spec, const at::Tensor& amount,
                     Rng& rng) const override {
    const at::IntArrayRef batch =
        action.sizes().slice(0, action.dim() - spec.shape().size());
    std::vector<int64_t> one_each = batch.vec();
    one_each.resize(action.dim(), 1);
    const at::Tensor explores =
        internal::UniformNoise(one_each, action.device(), rng).lt(amount);
    if (!mask_) {
      return at::where(explores,
                       internal::Draw(spec, batch, rng).to(action.options()),
                       action);
    }
    const at::Tensor equal = at::zeros(
        internal::ReplacePrefix({spec.categories()}, 0, action.sizes()),
        action.device());
    return at::where(explores,
                     CategoricalDistribution(equal, data.Get(*mask_))
                         .Sample(rng)
                         .to(action.options()),
                     action);
  }

  bool Spares(int64_t actions, float amount, Rng rng) const override {
    for (int64_t i = 0; i < actions; ++i) {
      if (rng.Uniform() < amount) return false;
    }
    return true;
  }

  std::optional<Key> mask_;
};

class GaussianNoiseModule final : public Disturbance {
 public:
  GaussianNoiseModule(const ModulePtr& policy, double sigma,
                      const ExplorationOptions& options)
      : Disturbance(policy, "sigma", sigma, std::numeric_limits<float>::max(),
                    options) {
    const Spec spec = output_spec()[options.action];
    TORCH_CHECK(!spec.is_discrete() && at::isFloatingType(spec.dtype()),
                "GaussianNoise needs a continuous action, not ", spec);
    TORCH_CHECK(!options.mask, "only a discrete action can have a mask");
  }

  std::string name() const override { return "GaussianNoise"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<GaussianNoiseModule>(*this);
  }

 private:
  at::Tensor Disturb(const TensorDict& /*data*/, const at::Tensor& action,
                     const Spec& spec, const at::Tensor& amount,
                     Rng& rng) const override {
    return spec.Project(
        action.add(internal::NormalNoise(action.sizes(), action.options(), rng)
                       .mul(amount)));
  }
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

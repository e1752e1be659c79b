#include "tandem/envs/exported_policy.h"

#include <ATen/core/grad_mode.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/envs/acting_weights.h"
#include "tandem/envs/env.h"
#include "tandem/envs/export_folder.h"
#include "tandem/envs/step_layout.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/core/same_layout.h"

namespace tandem {
namespace {

// Stands in for the caller's environments, so that the transforms run just as
// they did in training.
class Relay final : public Env {
 public:
  // `shown` must outlive it.
  Relay(EnvSpecs specs, const TensorDict& shown)
      : Env(std::move(specs)), shown_(shown) {}

 private:
  void DoReset(const at::Tensor& /*mask*/, TensorDict& observation,
               const Context& /*context*/) override {
    observation.UpdateInPlace(shown_);
  }
  void DoStep(const TensorDict& /*input*/, TensorDict& next,
              const Context& /*context*/) override {
    next.UpdateInPlace(shown_);
  }

  const TensorDict& shown_;
};

}  // namespace

struct ExportedPolicy::State {
  std::string env_id;
  Args env_args;
  Args env_python;
  EnvSpecs specs;
  TensorDict shown;
  TransformPtr transforms;
  std::unique_ptr<Env> env;
  ModulePtr policy;
  // The last step, with all that the policy wrote.
  std::optional<TensorDict> last;
};

absl::StatusOr<std::unique_ptr<ExportedPolicy>> ExportedPolicy::Load(
    const std::filesystem::path& folder, int64_t batch) {
  return internal::Catching(
      [&]() -> absl::StatusOr<std::unique_ptr<ExportedPolicy>> {
        if (batch < 1) {
          return absl::InvalidArgumentError(
              absl::StrCat("a batch needs at least one row, not ", batch));
        }
        const internal::Export saved = internal::Export::Read(folder);
        auto state = std::make_unique<State>(
            State{.env_id = saved.env_id,
                  .env_args = saved.env_args,
                  .env_python = saved.env_python,
                  .specs = Batched(saved.specs, batch),
                  .transforms = MakeTransforms(saved.transforms)});
        std::unique_ptr<Env> env =
            Transformed(std::make_unique<Relay>(state->specs, state->shown),
                        state->transforms);
        state->policy = MakeModel(saved.model.Get("id", ""), env->specs(),
                                  saved.model, Rng(0))
                            .policy;
        state->policy->SetTraining(false);
        internal::LoadActingWeights(Weights(*state->policy), *state->transforms,
                                    saved.weights);
        state->env = internal::Primed(std::move(env), state->policy);
        return std::unique_ptr<ExportedPolicy>(
            new ExportedPolicy(std::move(state)));
      });
}

ExportedPolicy::ExportedPolicy(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
ExportedPolicy::~ExportedPolicy() = default;

const std::string& ExportedPolicy::env_id() const { return state_->env_id; }
const Args& ExportedPolicy::env_args() const { return state_->env_args; }
const Args& ExportedPolicy::env_python() const { return state_->env_python; }
const EnvSpecs& ExportedPolicy::specs() const { return state_->specs; }

TensorDict ExportedPolicy::Act(const TensorDict& observation,
                               const at::Tensor& is_init,
                               const Context& context) {
  const at::NoGradGuard no_grad;
  Env& env = *state_->env;
  TORCH_CHECK(
      is_init.scalar_type() == at::kBool && is_init.numel() == env.batch(),
      "is_init must be ", env.batch(), " bools, not ", is_init.dtype(), " ",
      is_init.sizes());
  const TensorDict shown =
      observation.Select(internal::KeysOf({specs().observation}));
  internal::CheckSameLayout(shown, specs().observation.Zero(),
                            "the observation does not fit the policy");
  state_->shown = shown;

  TensorDict step;
  if (state_->last) {
    step = env.Step(*state_->last, context)
               .GetNested("next")
               .Select(internal::KeysOf(
                   {env.specs().observation, env.specs().done}));
    if (is_init.any().item<bool>())
      step = env.Reset(is_init.reshape({-1}), step, context);
  } else {
    step = env.Reset(context);
  }
  step = state_->policy->Forward(step, context);
  state_->last = step;
  // A policy may step outside the bounds, and environments clip that.
  return specs().action.Project(
      state_->transforms->Inverse(step.ShallowCopy(), context)
          .Select(internal::KeysOf({specs().action})));
}

}  // namespace tandem

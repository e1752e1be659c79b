#include "tandem/envs/agents/stepped_env.h"

#include <algorithm>
#include <utility>

#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/core/step_slots.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

// With a stream of its own, so that what the caller draws next does not depend
// on how much it draws, which differs with workers.
void CallApart(const StepFunction& function, const Context& context) {
  Rng rng = context.NewStream();
  Context own = WithoutComingReset(context);
  own.rng = &rng;
  function(0, own);
}

}  // namespace

SteppedEnv::SteppedEnv(std::unique_ptr<Env> env) : env_(std::move(env)) {
  const EnvSpecs& specs = env_->specs();
  TORCH_CHECK(
      AreOnCpu(specs),
      "with several agents, transforms must leave all entries on the CPU");
  // A reset writes into the second step.
  const TensorDict steps = StepBuffers(specs, 2);
  last_ = StepOf(steps, 0);
  now_ = StepOf(steps, 1).Select(KeysOf({specs.observation, specs.done}));
  actions_ = last_.Select(KeysOf({specs.action}));
  next_ = last_.GetNested("next");
  for (const auto& [key, leaf] : actions_.Leaves()) {
    action_bytes_.emplace_back(static_cast<char*>(leaf.data_ptr()),
                               leaf.nbytes());
  }
  done_ = next_["done"].data_ptr<bool>();
  to_last_ = RowCopier(now_, last_);
  to_now_ = RowCopier(next_, now_);
  bound_ = Bind(*env_, steps, {});
}

void SteppedEnv::ClearActions() const {
  for (const std::span<char> bytes : action_bytes_) std::ranges::fill(bytes, 0);
}

void SteppedEnv::Step(const Context& context, bool whole) {
  if (whole || bound_.reads != BoundEnv::Reads::kActions) to_last_.CopyAll();
  CallApart(bound_.step, context);
  to_now_.CopyAll();
}

void SteppedEnv::Reset(std::span<const uint8_t> rows, const Context& context) {
  std::ranges::copy(rows, done_);
  CallApart(bound_.reset_finished, context);
}

std::optional<TensorDict> SteppedEnv::Save() const {
  const std::optional<EnvSnapshot> snapshot = env_->Save();
  if (!snapshot) return std::nullopt;
  return TensorDict({{"env", snapshot->state},
                     {"env_version", Int64Scalar(snapshot->version)},
                     {"now", now_.Clone()}},
                    {});
}

void SteppedEnv::Load(const TensorDict& state) {
  Restore(now_, state.GetNested("now"),
          "the snapshot does not fit the environment");
  env_->Load({.version = state["env_version"].item<int64_t>(),
              .state = state.GetNested("env")});
}

}  // namespace tandem::internal

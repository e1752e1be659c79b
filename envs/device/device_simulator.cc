#include "tandem/envs/device/device_simulator.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/envs/core/info_log.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/core/warnings.h"
#include "tandem/envs/device/captured_policy.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

class PolicySteps final : public DeviceSteps {
 public:
  PolicySteps(TensorDictModule& policy, const TensorDict& buffers,
              ActionMode mode)
      : inputs_(buffers.Select(policy.in_keys(), /*strict=*/false)),
        outputs_(buffers.Select(policy.out_keys()).Leaves()),
        step_(
            "the policy", policy,
            [&policy, mode](const TensorDict& inputs, std::span<Rng> rngs) {
              return policy
                  .Forward(inputs, {.rng = rngs.data(), .actions = mode})
                  .Select(policy.out_keys());
            },
            [] { return std::vector<at::Tensor>(); }) {}

  void Begin() override { step_.Begin(); }

  void Launch(int64_t t, StepRngs rngs) override {
    const TensorDict step = step_.Run(StepOf(inputs_, t), {&rngs.policy, 1});
    for (const auto& [key, buffer] : outputs_) {
      const at::Tensor slot = buffer.select(0, t);
      slot.copy_(OutputFor(slot, step, key));
    }
  }

 private:
  TensorDict inputs_;
  std::vector<TensorDict::Leaf> outputs_;
  CapturedPolicy step_;
};

// The environment's state goes through its snapshot at every step, into tensors
// that never move. So it may replace its own as it likes.
class WholeSteps final : public DeviceSteps {
 public:
  WholeSteps(TensorDictModule& policy, Env& env, TensorDict buffers,
             ActionMode mode, EnvSnapshot snapshot)
      : policy_(policy),
        env_(env),
        mode_(mode),
        buffers_(std::move(buffers)),
        root_keys_(KeysOf({env.specs().observation, env.specs().done})),
        snapshot_(std::move(snapshot)),
        time_(at::zeros({1}, at::dtype(at::kLong).device(policy.device()))),
        step_("the policy with the environment", policy,
              std::bind_front(&WholeSteps::Step, this), [this] {
                std::vector<at::Tensor> all = TensorsIn(buffers_);
                std::ranges::copy(TensorsIn(snapshot_.state),
                                  std::back_inserter(all));
                all.push_back(time_);
                return all;
              }) {}

  void Begin() override {
    step_.Begin();
    time_.zero_();
    KeepSnapshot();
  }

  void Launch(int64_t t, StepRngs rngs) override {
    std::array all = {rngs.policy, rngs.env, rngs.reset};
    step_.Run({}, all);
    if (t + 2 == buffers_.batch_size()[0])
      env_.Load({snapshot_.version, snapshot_.state.Clone()});
  }

  bool steps_env() const override { return true; }

 private:
  void KeepSnapshot() {
    const std::optional<EnvSnapshot> now = env_.Save();
    TORCH_CHECK(now.has_value(), "the environment no longer has snapshots");
    snapshot_.state.UpdateInPlace(now->state);
  }

  void Record(const TensorDict& step) const {
    for (const auto& [key, buffer] : buffers_.Leaves()) {
      if (!step.Contains(key)) continue;
      buffer.index_copy_(
          0, time_, OutputFor(buffer.select(0, 0), step, key).unsqueeze(0));
    }
  }

  TensorDict Step(const TensorDict& /*inputs*/, std::span<Rng> rngs) {
    InfoLog info;
    const auto context = [&](size_t stream) {
      return Context{.rng = &rngs[stream], .actions = mode_, .info = &info};
    };
    env_.Load(snapshot_);
    TensorDict step = buffers_.Select(root_keys_)
                          .Apply(
                              [&](const at::Tensor& leaf) {
                                return leaf.index_select(0, time_).squeeze(0);
                              },
                              {env_.batch()});
    step = env_.Step(policy_.Forward(step, context(0)), context(1));
    Record(step);
    time_.add_(1);
    const TensorDict next = step.GetNested("next").Select(root_keys_);
    Record(env_.Reset(next["done"], next, context(2)));
    KeepSnapshot();
    if (!info.bytes().empty()) {
      WarnOnce(
          "the info of an environment whose steps are captured is left out; "
          "make it an observation, or let ResetsEveryStep return false");
    }
    return {};
  }

  TensorDictModule& policy_;
  Env& env_;
  ActionMode mode_;
  TensorDict buffers_;
  std::vector<Key> root_keys_;
  EnvSnapshot snapshot_;
  at::Tensor time_;
  CapturedPolicy step_;
};

}  // namespace

std::unique_ptr<DeviceSteps> StepsForDeviceSimulator(TensorDictModule& policy,
                                                     Env& env,
                                                     const TensorDict& buffers,
                                                     ActionMode mode) {
  const auto is_there = [&](const TensorDict& data) {
    return std::ranges::all_of(TensorsIn(data), [&](const at::Tensor& leaf) {
      return IsOn(leaf.device(), policy.device());
    });
  };
  std::optional<EnvSnapshot> snapshot =
      env.ResetsEveryStep() ? env.Save() : std::nullopt;
  if (!snapshot || !is_there(snapshot->state) || !is_there(buffers))
    return std::make_unique<PolicySteps>(policy, buffers, mode);
  return std::make_unique<WholeSteps>(policy, env, buffers, mode,
                                      *std::move(snapshot));
}

}  // namespace tandem::internal

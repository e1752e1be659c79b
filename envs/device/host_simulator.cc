#include "tandem/envs/device/host_simulator.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/Event.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "tandem/accelerator/staging.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/device/captured_policy.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/direct_copy.h"

namespace tandem::internal {
namespace {

// Those that are read at each step come first.
std::vector<Key> RecordedKeys(const TensorDictModule& policy,
                              std::vector<Key> keys) {
  for (const std::vector<Key>& more :
       {policy.out_keys(), KeysOf({policy.state_spec()})}) {
    for (const Key& key : more) {
      if (!Has(keys, key)) keys.push_back(key);
    }
  }
  return keys;
}

std::vector<at::Tensor> FirstSteps(const TensorDict& buffers,
                                   const std::vector<Key>& keys) {
  std::vector<at::Tensor> steps;
  steps.reserve(keys.size());
  for (const Key& key : keys) steps.push_back(buffers.Get(key).select(0, 0));
  return steps;
}

class HostSimulatorSteps final : public DeviceSteps {
 public:
  HostSimulatorSteps(TensorDictModule& policy, const TensorDict& buffers,
                     const std::vector<Key>& read, ActionMode mode)
      : policy_(policy),
        device_(policy.device()),
        mode_(mode),
        buffers_(buffers),
        steps_(buffers.batch_size()[0] - 1),
        keys_(RecordedKeys(policy, read)),
        record_(FirstSteps(buffers, keys_), device_),
        history_(at::empty({steps_, record_.bytes().numel()},
                           record_.bytes().options())),
        read_bytes_(PinnedBytes({record_.offset(read.size())})),
        read_(record_.ViewsOf(read_bytes_, read.size())),
        done_(buffers.Get({"next", "done"})),
        no_restarts_(at::zeros_like(done_.select(0, 0))),
        arrived_(device_.type()),
        step_("the policy", policy,
              std::bind_front(&HostSimulatorSteps::Act, this),
              [this] { return Written(); }) {
    const std::vector<Key> states = KeysOf({policy.state_spec()});
    std::vector<Key> seen = policy.in_keys();
    std::erase_if(seen, [&](const Key& key) { return Has(states, key); });
    inputs_ = buffers.Select(seen, /*strict=*/false);
    first_state_ = StepOf(buffers.Select(states), 0);
    state_ = first_state_.To(device_);
    own_buffers_ = policy.Buffers().Clone();
  }

  void Begin() override {
    step_.Begin();
    state_.UpdateInPlace(SentTo(first_state_, device_));
    own_buffers_.UpdateInPlace(policy_.Buffers());
    // Or the environment would see what an earlier collection left there.
    for (const auto& [key, state] : state_.Leaves())
      buffers_.Get(Next(key)).zero_();
  }

  void Launch(int64_t t, StepRngs rngs) override {
    TensorDict inputs(inputs_.batch_size().slice(1));
    inputs.Set("seen", StepOf(inputs_, t))
        .Set("restarts", t == 0 ? no_restarts_ : done_.select(0, t - 1));
    step_.Run(inputs, {&rngs.policy, 1});
    read_bytes_.copy_(record_.bytes().narrow(0, 0, read_bytes_.numel()),
                      /*non_blocking=*/true);
    history_.select(0, t).copy_(record_.bytes());
    if (t + 1 == steps_) {
      history_on_host_ =
          PinnedBytes(history_.sizes()).copy_(history_, /*non_blocking=*/true);
    }
    arrived_.record(
        c10::impl::VirtualGuardImpl(device_.type()).getStream(device_));
  }

  void Finish(int64_t t) override {
    arrived_.synchronize();
    for (size_t i = 0; i < read_.size(); ++i)
      CopyInto(buffers_.Get(keys_[i]).select(0, t), read_[i]);
    if (t + 1 < steps_) return;
    for (size_t i = read_.size(); i < keys_.size(); ++i) {
      const auto size = static_cast<int64_t>(record_.tensors()[i].nbytes());
      if (size == 0) continue;
      buffers_.Get(keys_[i])
          .narrow(0, 0, steps_)
          .view({steps_, -1})
          .view(at::kByte)
          .copy_(history_on_host_.narrow(1, record_.offset(i), size));
    }
    history_on_host_.reset();
  }

  bool can_pause() const override { return true; }

 private:
  TensorDict Act(const TensorDict& inputs, std::span<Rng> rngs) {
    TensorDict step = inputs.Contains("seen")
                          ? inputs.GetNested("seen").ShallowCopy()
                          : TensorDict(inputs.batch_size());
    const at::Tensor restarts = inputs["restarts"].squeeze(-1);
    for (const auto& [key, state] : state_.Leaves())
      step.Set(key, WhereRows(restarts, at::zeros_like(state), state));
    // Another collection may have changed them since this one's last step.
    policy_.Buffers().UpdateInPlace(own_buffers_);
    step = policy_.Forward(step, {.rng = rngs.data(), .actions = mode_});
    own_buffers_.UpdateInPlace(policy_.Buffers());
    for (size_t i = 0; const at::Tensor& slot : record_.tensors())
      slot.copy_(OutputFor(slot, step, keys_[i++]));
    for (const auto& [key, state] : state_.Leaves())
      state.copy_(step.Get(Next(key)));
    return {};
  }

  std::vector<at::Tensor> Written() const {
    std::vector<at::Tensor> all = record_.tensors();
    for (const TensorDict& part : {state_, own_buffers_})
      std::ranges::copy(TensorsIn(part), std::back_inserter(all));
    return all;
  }

  TensorDictModule& policy_;
  at::Device device_;
  ActionMode mode_;
  TensorDict buffers_;
  int64_t steps_;
  // Those entries of one step, and its bytes for all steps.
  std::vector<Key> keys_;
  Staging record_;
  at::Tensor history_;
  at::Tensor history_on_host_;
  at::Tensor read_bytes_;
  std::vector<at::Tensor> read_;  // In those.
  at::Tensor done_;
  at::Tensor no_restarts_;
  c10::Event arrived_;
  TensorDict inputs_;
  TensorDict first_state_;
  TensorDict state_;
  TensorDict own_buffers_;
  CapturedPolicy step_;
};

}  // namespace

std::unique_ptr<DeviceSteps> StepsForHostSimulator(TensorDictModule& policy,
                                                   const TensorDict& buffers,
                                                   const std::vector<Key>& read,
                                                   ActionMode mode) {
  return std::make_unique<HostSimulatorSteps>(policy, buffers, read, mode);
}

}  // namespace tandem::internal

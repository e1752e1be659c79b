#include "tandem/envs/rollouts/collection.h"

#include <ATen/core/grad_mode.h>

#include <cstdint>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "tandem/envs/rollouts/info_tracker.h"

namespace tandem::internal {
namespace {

// The forks of a collection's stream, and of each step's. They are part of what
// a seed means.
enum CollectionStream : uint8_t { kSteps, kFirstReset, kGlobalGenerator };
enum StepStream : uint8_t { kPolicy, kEnv, kReset };

}  // namespace

Collection::Collection(Collector& collector, const Rng& rng)
    : collector_(collector),
      steps_(rng.Fork(kSteps)),
      seed_(rng.Fork(kGlobalGenerator)),
      context_{.actions = collector.options_.actions} {
  const at::NoGradGuard no_grad;
  if (InfoTracker* info = collector.options_.info)
    context_.info = info->Begin(!collector.started_);
  TensorDict& first = collector.first_observation_;
  if (std::exchange(collector.started_, false)) {
    first.UpdateInPlace(collector.last_observation_);
  } else {
    Rng stream = rng.Fork(kFirstReset);
    Context context = context_;
    context.rng = &stream;
    const TensorDict fresh = collector.env_.Reset(context);
    for (const auto& [key, slot] : first.Leaves()) slot.copy_(fresh.Get(key));
  }
  EndCall();
  if (collector.on_device_ != nullptr) collector.on_device_->Begin();
  SwapGenerator();
}

Collection::~Collection() { SwapGenerator(); }

void Collection::SwapGenerator() {
  if (TakesTurns(collector_)) seed_.Swap();
}

bool Collection::TakesTurns(const Collector& collector) {
  return collector.on_device_ != nullptr && collector.on_device_->can_pause();
}

bool Collection::Advance() {
  const at::NoGradGuard no_grad;
  SwapGenerator();
  const absl::Cleanup pause = [this] { SwapGenerator(); };
  while (t_ < collector_.options_.steps) {
    if (!std::exchange(launched_, true)) {
      StartPolicy();
      if (TakesTurns(collector_)) return false;
    }
    FinishStep();
    launched_ = false;
    ++t_;
  }
  collector_.started_ = true;
  return true;
}

void Collection::EndCall() const {
  if (InfoTracker* info = collector_.options_.info) info->EndCall();
}

void Collection::StartPolicy() {
  if (collector_.options_.before_step) collector_.options_.before_step();
  const Rng step = steps_.Fork(t_);
  rngs_ = {step.Fork(kPolicy), step.Fork(kEnv), step.Fork(kReset)};
  if (collector_.on_device_ != nullptr) {
    collector_.on_device_->Launch(t_, rngs_);
    return;
  }
  context_.rng = &rngs_.policy;
  collector_.act_(t_, context_);
}

void Collection::FinishStep() {
  if (DeviceSteps* device = collector_.on_device_.get()) {
    device->Finish(t_);
    if (device->steps_env()) {
      EndCall();
      EndCall();
      return;
    }
  }
  const Rng coming_reset = rngs_.reset;
  context_.worker_streams.coming_reset = &coming_reset;
  context_.rng = &rngs_.env;
  collector_.bound_env_.step(t_, context_);
  EndCall();
  for (const auto& carry : collector_.carries_) carry(t_);
  context_.rng = &rngs_.reset;
  collector_.bound_env_.reset_finished(t_, context_);
  context_.worker_streams.coming_reset = nullptr;
  EndCall();
}

}  // namespace tandem::internal

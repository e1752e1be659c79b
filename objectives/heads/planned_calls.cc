#include "tandem/objectives/heads/planned_calls.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/full_like.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/plan/executor.h"
#include "tandem/modules/plan/inference.h"
#include "tandem/modules/plan/lowering.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

// What one plan serves.
struct CallKind {
  TensorDictModule* module;
  std::vector<Key> inputs;
  std::vector<Key> outputs;
  // The inputs that need a gradient.
  std::vector<Key> tracked;
  // Nothing for a call without gradients.
  std::optional<plan::Towards> towards;
  ActionMode actions;
  TimeMode time;

  bool operator==(const CallKind&) const = default;
};

}  // namespace

class PlannedCalls::Call {
 public:
  explicit Call(CallKind kind)
      : kind_(std::move(kind)), inference_(*kind_.module, kind_.outputs) {}

  const CallKind& kind() const { return kind_; }
  const std::vector<GeneralPath>& general() const {
    return kind_.towards ? general_ : inference_.general();
  }

  // Nothing, and no draw, if no plan serves these inputs.
  std::optional<TensorDict> Forward(const TensorDict& inputs,
                                    const Context& context) {
    const TensorDict values = inputs.Apply([](const at::Tensor& leaf) {
      return leaf.requires_grad() ? leaf.detach() : leaf;
    });
    if (!kind_.towards) return inference_.Run(values, context);
    if (!std::exchange(lowered_, true)) {
      const std::optional<GeneralPath> unplanned = plan::TryPlanning(
          kind_.module->name(), values, [&] { Lower(values, context); });
      general_ =
          unplanned ? std::vector{*unplanned} : executor_->plan().general;
    }
    tracked_.clear();
    outputs_.clear();
    if (executor_ == nullptr || !executor_->Applies() ||
        !executor_->feed().Take(values))
      return std::nullopt;
    for (size_t i = 0; const Key& key : kind_.tracked) {
      const at::Tensor input = inputs[key].contiguous();
      if (!IsDense<float>(input) ||
          input.sizes() !=
              at::IntArrayRef(ShapeOf(tracked_slots_[i++], inputs)))
        return std::nullopt;
      tracked_.push_back(input);
    }

    const Rows rows = plan::RowsOf(values, context);
    executor_->feed().Draw(rows, context);
    executor_->Start(
        {rows, executor_->plan().work, ComputeThreads(), plan::kAllRows});
    plan::Pass& pass = (*executor_)[0];
    for (size_t i = 0; i < tracked_.size(); ++i)
      pass.Supply(tracked_slots_[i], tracked_[i].const_data_ptr<float>());
    pass.Forward(executor_->feed(), rows, context);
    TensorDict results(inputs.batch_size());
    for (size_t i = 0; const plan::Slot slot : output_slots_) {
      const at::ScalarType dtype = executor_->plan().slots[slot].dtype;
      const at::Tensor leaf =
          at::from_blob(const_cast<char*>(pass.value<char>(slot)),
                        ShapeOf(slot, inputs), dtype)
              .clone()
              .set_requires_grad(dtype == at::kFloat);
      outputs_.push_back(leaf);
      results.Set(kind_.outputs[i++], leaf);
    }
    return results;
  }

  void Backward() {
    const std::vector<at::Tensor> outputs = std::exchange(outputs_, {});
    const std::vector<at::Tensor> tracked = std::exchange(tracked_, {});
    const auto has_gradient = [](const at::Tensor& leaf) {
      return leaf.grad().defined();
    };
    if (!kind_.towards || std::ranges::none_of(outputs, has_gradient)) return;
    plan::Pass& pass = (*executor_)[0];
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (has_gradient(outputs[i])) {
        at::from_blob(pass.gradient(output_slots_[i]), outputs[i].sizes(),
                      at::kFloat)
            .add_(outputs[i].grad());
      }
    }
    pass.Backward(*kind_.towards);
    if (kind_.towards != plan::Towards::kTracked) executor_->AddGradients();
    for (size_t i = 0; i < tracked.size(); ++i) {
      // Autograd may keep it as a leaf's gradient.
      tracked[i].backward(at::from_blob(pass.gradient(tracked_slots_[i]),
                                        tracked[i].sizes(), at::kFloat)
                              .clone(),
                          /*retain_graph=*/true);
    }
  }

 private:
  void Lower(const TensorDict& example, const Context& context) {
    plan::Lowering lowering(example, context);
    for (const Key& key : kind_.tracked)
      tracked_slots_.push_back(lowering.Track(key));
    lowering.Add(*kind_.module);
    for (const Key& key : kind_.outputs) {
      const at::ScalarType dtype =
          lowering.info(output_slots_.emplace_back(lowering.Read(key))).dtype;
      TORCH_CHECK(dtype == at::kFloat || !at::isFloatingType(dtype), key,
                  " is not float32");
    }
    executor_ = std::make_unique<plan::Executor>(lowering.Finish(output_slots_),
                                                 /*trainable=*/true);
  }

  c10::DimVector ShapeOf(plan::Slot slot, const TensorDict& batch) const {
    return ReplacePrefix(executor_->plan().slots[slot].shape, 0,
                         batch.batch_size());
  }

  CallKind kind_;
  Inference inference_;
  bool lowered_ = false;
  std::vector<GeneralPath> general_;
  std::unique_ptr<plan::Executor> executor_;
  std::vector<plan::Slot> tracked_slots_;
  std::vector<plan::Slot> output_slots_;
  // From Forward to Backward.
  std::vector<at::Tensor> tracked_;
  std::vector<at::Tensor> outputs_;
};

PlannedCalls::PlannedCalls() = default;
PlannedCalls::~PlannedCalls() = default;

ForwardPasses PlannedCalls::Begin() {
  made_.clear();
  return ForwardPasses(*this);
}

TensorDict PlannedCalls::Run(TensorDictModule& module, const TensorDict& data,
                             const std::vector<Key>& outputs,
                             const Context& context, bool frozen) {
  for (const Key& key : outputs)
    TORCH_CHECK(Has(module.out_keys(), key), module.name(), " does not write ",
                key);
  const TensorDict inputs = data.Select(InputsOf(module), /*strict=*/false);
  const bool trains = at::GradMode::is_enabled();
  CallKind kind = {.module = &module,
                   .outputs = outputs,
                   .actions = context.actions,
                   .time = context.time};
  for (const auto& [key, leaf] : inputs.Leaves()) {
    kind.inputs.push_back(key);
    if (trains && leaf.requires_grad()) kind.tracked.push_back(key);
  }
  if (trains)
    kind.towards = frozen ? plan::Towards::kTracked : plan::Towards::kBoth;

  const auto known = std::ranges::find_if(calls_, [&](const auto& call) {
    return call->kind() == kind && std::ranges::count(made_, call.get()) == 0;
  });
  Call* call =
      known == calls_.end()
          ? calls_.emplace_back(std::make_unique<Call>(std::move(kind))).get()
          : known->get();
  made_.push_back(call);
  if (std::optional<TensorDict> results = call->Forward(inputs, context))
    return *std::move(results);
  return (frozen ? EvaluatedFrozen : Evaluated)(module, inputs, context)
      .Select(outputs)
      .Apply([trains](const at::Tensor& output) {
        // As a planned call's, even if all parameters are frozen.
        return trains && output.is_floating_point() && !output.requires_grad()
                   ? output.detach().requires_grad_()
                   : output;
      });
}

void PlannedCalls::Backward(const at::Tensor& loss, double weight) {
  // A call's inputs may lead through the same nodes again.
  const bool again = std::ranges::any_of(
      made_, [](const Call* call) { return !call->kind().tracked.empty(); });
  loss.backward(at::full_like(loss, weight), /*retain_graph=*/again);
  for (Call* call : std::views::reverse(made_)) call->Backward();
}

std::vector<GeneralPath> PlannedCalls::General() const {
  std::vector<GeneralPath> all;
  for (const std::unique_ptr<Call>& call : calls_)
    plan::AddPaths(call->general(), all);
  return all;
}

}  // namespace tandem::internal

#include "tandem/modules/plan/inference.h"

#include <ATen/EmptyTensor.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/modules/core/step_view.h"
#include "tandem/modules/plan/executor.h"
#include "tandem/modules/plan/lowering.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

// `slot_of` gives the place for each out-key.
template <typename Slot>
void ForwardInto(TensorDictModule& module, const TensorDict& inputs,
                 const Context& context, const Slot& slot_of) {
  const TensorDict step = module.Forward(inputs, context);
  for (size_t i = 0; i < module.out_keys().size(); ++i) {
    const at::Tensor result = step.Get(module.out_keys()[i]);
    const at::Tensor slot = slot_of(i);
    TORCH_CHECK(result.sizes() == slot.sizes(), "the module wrote ",
                module.out_keys()[i], " with the shape ", result.sizes(),
                ", where ", slot.sizes(), " was expected");
    slot.copy_(result);
  }
}

StepFunction BindForward(TensorDictModule& module, const TensorDict& steps) {
  std::vector<at::Tensor> outputs;
  outputs.reserve(module.out_keys().size());
  for (const Key& key : module.out_keys()) outputs.push_back(steps.Get(key));
  return [&module, inputs = steps.Select(module.in_keys(), /*strict=*/false),
          outputs](int64_t t, const Context& context) {
    ForwardInto(module, StepOf(inputs, t), context,
                [&](size_t i) { return outputs[i].select(0, t); });
  };
}

std::vector<plan::Slot> SlotsFor(const std::vector<Key>& keys,
                                 plan::Lowering& lowering) {
  std::vector<plan::Slot> slots;
  slots.reserve(keys.size());
  for (const Key& key : keys) slots.push_back(lowering.Read(key));
  return slots;
}

// As when a module writes over an observation.
void CheckNoKernelWorksInPlace(plan::Executor& executor) {
  const plan::Feed& feed = executor.feed();
  for (const plan::Step& step : executor.plan().steps) {
    if (step.operation == nullptr) continue;
    for (const plan::Slot output : step.signature.outputs) {
      TORCH_CHECK(feed.data(output) == nullptr ||
                      std::ranges::none_of(step.signature.inputs,
                                           [&](plan::Slot input) {
                                             return feed.data(input) ==
                                                    feed.data(output);
                                           }),
                  "a layer writes over its own input");
    }
  }
}

std::shared_ptr<plan::Executor> PlanSteps(TensorDictModule& module,
                                          const TensorDict& steps) {
  // A collector's modules may count on its number of rows.
  plan::Lowering lowering(
      StepOf(steps.Select(module.in_keys(), /*strict=*/false), 0), {},
      steps.batch_size()[1]);
  lowering.Add(module);
  const std::vector<plan::Slot> slots = SlotsFor(module.out_keys(), lowering);
  auto executor = std::make_shared<plan::Executor>(lowering.Finish(slots),
                                                   /*trainable=*/false);
  TORCH_CHECK(executor->feed().Take(steps), "its inputs need gradients");
  for (size_t i = 0; i < slots.size(); ++i) {
    const plan::SlotInfo& info = lowering.info(slots[i]);
    const at::Tensor buffer = steps.Get(module.out_keys()[i]);
    TORCH_CHECK(buffer.is_cpu() && buffer.is_contiguous() &&
                    buffer.scalar_type() == info.dtype &&
                    buffer.sizes().slice(2) == at::IntArrayRef(info.shape),
                module.out_keys()[i], " does not fit its buffer");
    executor->feed().Give(slots[i], buffer);
  }
  CheckNoKernelWorksInPlace(*executor);
  return executor;
}

}  // namespace

BoundPolicy Bind(TensorDictModule& module, const TensorDict& steps) {
  StepFunction general = BindForward(module, steps);
  std::shared_ptr<plan::Executor> executor;
  if (const std::optional<GeneralPath> unplanned = plan::TryPlanning(
          "the policy", steps, [&] { executor = PlanSteps(module, steps); })) {
    return {std::move(general), {*unplanned}};
  }
  return {.step =
              [executor, general = std::move(general),
               rows = Rows{.count = steps.batch_size()[1]},
               cut = plan::Cut({.count = 1}, 0, 1, 0),
               applies = false](int64_t t, const Context& context) mutable {
                if (t == 0) {
                  applies = executor->Applies();
                  cut = executor->CutForInference(rows);
                  executor->Start(cut);
                }
                if (applies) {
                  cut.MoveTo(t * rows.count);
                  executor->Infer(cut, context);
                } else {
                  general(t, context);
                }
              },
          .general = executor->plan().general};
}

RowInference::RowInference(TensorDictModule& module, const TensorDict& rows)
    : module_(module), rows_(rows) {
  const TensorDict steps =
      rows.Apply([](const at::Tensor& leaf) { return leaf.unsqueeze(0); },
                 ReplacePrefix(rows.batch_size(), 0, {1}));
  const std::optional<GeneralPath> unplanned =
      module.device().is_cpu()
          ? plan::TryPlanning("the policy", steps,
                              [&] { executor_ = PlanSteps(module, steps); })
          : GeneralPath{"the policy",
                        "its number of rows changes, so it is not captured"};
  general_ = unplanned ? std::vector{*unplanned} : executor_->plan().general;
  Start();
}

void RowInference::Start() {
  applies_ = executor_ != nullptr && executor_->Applies();
  parts_ = 0;
}

void RowInference::Run(int64_t count, const Context& context) {
  if (!applies_) {
    const auto first = [count](const at::Tensor& leaf) {
      return leaf.narrow(0, 0, count);
    };
    ForwardInto(module_,
                rows_.Select(module_.in_keys(), /*strict=*/false)
                    .Apply(first, {count})
                    .To(module_.device()),
                context,
                [&](size_t i) { return first(rows_[module_.out_keys()[i]]); });
    return;
  }
  const plan::Cut cut = executor_->CutForInference({.count = count});
  if (cut.parts() > parts_) {
    parts_ = cut.parts();
    executor_->Start(cut);
  }
  executor_->Infer(cut, context);
}

Inference::Inference(TensorDictModule& module, std::vector<Key> outputs)
    : module_(module), outputs_(std::move(outputs)) {}

Inference::~Inference() = default;

std::optional<TensorDict> Inference::Run(const TensorDict& data,
                                         const Context& context) {
  if (!std::exchange(lowered_, true)) {
    const std::optional<GeneralPath> unplanned =
        plan::TryPlanning(module_.name(), data, [&] {
          plan::Lowering lowering(data, context);
          lowering.Add(module_);
          slots_ = SlotsFor(outputs_, lowering);
          executor_ = std::make_unique<plan::Executor>(lowering.Finish(slots_),
                                                       /*trainable=*/false);
        });
    general_ = unplanned ? std::vector{*unplanned} : executor_->plan().general;
  }
  if (executor_ == nullptr || !executor_->Applies() ||
      !executor_->feed().Take(data))
    return std::nullopt;
  TensorDict results(data.batch_size());
  for (size_t i = 0; i < slots_.size(); ++i) {
    const plan::SlotInfo& info = executor_->plan().slots[slots_[i]];
    const at::Tensor result = at::detail::empty_cpu(
        ReplacePrefix(info.shape, 0, data.batch_size()), info.dtype);
    executor_->feed().Give(slots_[i], result);
    results.Set(outputs_[i], result);
  }
  const plan::Cut cut = executor_->CutForInference(plan::RowsOf(data, context));
  executor_->Start(cut);
  executor_->Infer(cut, context);
  return results;
}

}  // namespace tandem::internal

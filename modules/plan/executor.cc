#include "tandem/modules/plan/executor.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "tandem/kernels/switch.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal::plan {

void Cut::RunPart(int64_t part, c10::function_ref<void(Rows)> task) const {
  const Rows all = parts_[part];
  if (chunk_ == 0) {
    ForEachBlock(all, task);
    return;
  }
  const int64_t sequences = all.count / all.steps;
  const int64_t chunks = std::min((all.count + chunk_ - 1) / chunk_, sequences);
  for (int64_t i = 0; i < chunks; ++i) {
    const int64_t first = sequences * i / chunks * all.steps;
    task({all.first + first, sequences * (i + 1) / chunks * all.steps - first,
          all.steps});
  }
}

Executor::Executor(Plan plan, bool trainable)
    : plan_(std::move(plan)), trainable_(trainable), feed_(plan_) {
  for (const Step& step : plan_.steps) {
    for (const at::Tensor* tensor : step.signature.tensors)
      weights_.emplace_back(tensor, tensor->numel());
  }
}

bool Executor::Applies() const {
  return KernelsEnabled() && DispatchIsPlain() &&
         std::ranges::all_of(weights_, [this](const auto& weight) {
           const auto& [tensor, size] = weight;
           return IsDense<float>(*tensor) && tensor->numel() == size &&
                  !(trainable_ && IsHooked(*tensor));
         });
}

void Executor::Start(const Cut& cut) {
  parts_ = cut.parts();
  while (std::ssize(passes_) < parts_)
    passes_.push_back(std::make_unique<Pass>(plan_, trainable_));
  for (int64_t part = 0; part < parts_; ++part)
    passes_[part]->Start(cut.threads_each());
}

Cut Executor::CutForInference(Rows rows) const {
  return {rows, plan_.work, ComputeThreads(), plan_.chunk};
}

void Executor::Infer(const Cut& cut, const Context& context) {
  feed_.Draw(cut.rows(), context);
  cut.Run([&](int64_t part, Rows block) {
    passes_[part]->Forward(feed_, block, context);
  });
}

void Executor::AddGradients() const {
  for (int64_t part = 0; part < parts_; ++part) passes_[part]->AddGradients();
}

}  // namespace tandem::internal::plan

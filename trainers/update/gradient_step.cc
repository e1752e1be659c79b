#include "tandem/trainers/update/gradient_step.h"

#include <ATen/ops/scalar_tensor.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tandem/accelerator/captured_step.h"
#include "tandem/accelerator/host_values.h"
#include "tandem/modules/plan/plan.h"

namespace tandem {

GradientStep::GradientStep(const AlgorithmInputs& inputs, Optimizer& optimizer,
                           Batches& batches, std::unique_ptr<LossHead> loss)
    : optimizer_(optimizer),
      batches_(batches),
      loss_(std::move(loss)),
      notes_(inputs.notes),
      device_(inputs.model.policy->device()),
      alone_(inputs.learners.count() == 1),
      captured_(std::make_unique<internal::CapturedStep>(
          "the loss", device_,
          std::bind_front(&GradientStep::ComputeOnDevice, this),
          [&optimizer, model = inputs.model] {
            TensorDict all = TensorDict()
                                 .Set("gradients", optimizer.adam_.Gradients())
                                 .Set("policy", model.policy->Buffers());
            if (model.value != nullptr)
              all.Set("value", model.value->Buffers());
            return internal::TensorsIn(all);
          })) {
  TORCH_CHECK(loss_ != nullptr, "a gradient step needs a loss head");
  notes_->has_head = true;
}

GradientStep::~GradientStep() = default;

TensorDict GradientStep::Backward(Rng& rng) {
  const TensorDict& picked = batches_.Picked();
  TensorDict terms = device_.is_cpu() ? Compute(picked, rng, batches_.share())
                                      : captured_->Run(picked, {&rng, 1});
  if (!std::exchange(has_run_, true)) NoteGeneralPaths();
  return terms;
}

void GradientStep::Apply(const TensorDict& terms, int64_t frames) {
  optimizer_.Apply(batches_.Annotated(terms), frames, batches_.share(),
                   [&] { batches_.Prefetch(terms); });
}

TensorDict GradientStep::Compute(const TensorDict& picked, Rng& rng,
                                 double weight) {
  optimizer_.adam_.ZeroGrad();
  return loss_->Backward(batches_.Gather(picked),
                         {.rng = &rng, .time = batches_.time()}, weight);
}

TensorDict GradientStep::ComputeOnDevice(const TensorDict& picked,
                                         std::span<Rng> rngs) {
  TensorDict terms = Compute(picked, rngs.front(), 1);
  if (!alone_) {
    optimizer_.adam_.Gradients().mul_(internal::MadeOnHost(device_, [this] {
      return at::scalar_tensor(batches_.share(), at::kFloat);
    }));
  }
  return terms;
}

void GradientStep::NoteGeneralPaths() const {
  notes_->stepped = true;
  if (device_.is_cpu()) {
    internal::plan::AddPaths(loss_->general(), notes_->general);
  } else if (const std::string why = internal::WhyNotCaptured(device_);
             !why.empty()) {
    internal::plan::AddPaths({{"the loss", why}}, notes_->general);
  }
}

}  // namespace tandem

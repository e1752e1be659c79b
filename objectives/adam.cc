#include "tandem/objectives/adam.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "tandem/kernels/adam.h"
#include "tandem/kernels/switch.h"
#include "tandem/objectives/core/flat_parameters.h"
#include "tandem/tensordict/core/holds.h"
#include "tandem/tensordict/core/restore.h"

namespace tandem {
namespace {

AdamOptions Checked(const AdamOptions& options) {
  TORCH_CHECK(options.beta1 >= 0 && options.beta1 < 1 && options.beta2 >= 0 &&
                  options.beta2 < 1,
              "Adam's betas must be at least 0 and below 1, not ",
              options.beta1, " and ", options.beta2);
  // With none, the gaps in the buffer would become 0 / 0.
  TORCH_CHECK(options.epsilon > 0, "Adam's epsilon must be positive, not ",
              options.epsilon);
  TORCH_CHECK(options.max_grad_norm > 0, "max_grad_norm must be positive, not ",
              options.max_grad_norm);
  return options;
}

double ClipScale(double norm, double max_norm) {
  if (std::isinf(max_norm)) return 1;
  const double scale = max_norm / (norm + 1e-6);
  return scale > 1 ? 1 : scale;  // NaN stays.
}

// The first that has the parameter, or null.
const AdamGroup* GroupOf(const at::Tensor& parameter,
                         const std::vector<AdamGroup>& groups) {
  for (const AdamGroup& group : groups) {
    if (internal::Holds(group.parameters, parameter)) return &group;
  }
  return nullptr;
}

double NotNegative(const char* name, double value) {
  TORCH_CHECK(value >= 0, name, " must not be negative, but is ", value);
  return value;
}

}  // namespace

at::Tensor Adam::GroupRange::Of(const at::Tensor& flat) const {
  return end - start == flat.numel() ? flat : flat.slice(0, start, end);
}

Adam::Adam(const TensorDict& parameters, const AdamOptions& options,
           const std::vector<AdamGroup>& groups)
    : options_(Checked(options)),
      flat_(std::make_unique<internal::FlatParameters>(parameters)),
      mean_(at::zeros_like(flat_->Values())),
      variance_(at::zeros_like(flat_->Values())) {
  const AdamGroup others = {.weight_decay = options.weight_decay};
  for (const auto& [offset, parameter] : flat_->ByOffset()) {
    const AdamGroup* own = GroupOf(parameter, groups);
    const AdamGroup& group = own == nullptr ? others : *own;
    if (!ranges_.empty()) {
      GroupRange& last = ranges_.back();
      if (last.lr_scale == group.lr_scale &&
          last.weight_decay == group.weight_decay)
        continue;
      last.end = offset;
    }
    ranges_.push_back(
        {.start = offset,
         .end = mean_.numel(),
         .lr_scale = NotNegative("lr_scale", group.lr_scale),
         .weight_decay = NotNegative("weight_decay", group.weight_decay)});
  }
}

Adam::Adam(Adam&& other) noexcept = default;
Adam& Adam::operator=(Adam&& other) noexcept = default;
Adam::~Adam() = default;

void Adam::ZeroGrad() { flat_->ZeroGradients(); }

const at::Tensor& Adam::Gradients() { return flat_->Gradients(); }

TensorDict Adam::Save() const {
  return {{{"mean", flat_->ByKey(mean_)},
           {"variance", flat_->ByKey(variance_)},
           {"steps", at::scalar_tensor(steps_, at::kLong)}},
          {}};
}

void Adam::Load(const TensorDict& state) {
  const TensorDict own = Save();
  internal::Restore(own, state, "the state does not fit the optimiser");
  steps_ = own["steps"].item<int64_t>();
}

double Adam::Step(double learning_rate) {
  NotNegative("the learning rate", learning_rate);
  const at::NoGradGuard no_grad;
  const at::Tensor& values = flat_->Values();
  const at::Tensor& gradient = flat_->Gradients();
  const auto size = static_cast<size_t>(values.numel());
  const bool fused =
      KernelsEnabled() && values.is_cpu() && values.scalar_type() == at::kFloat;
  const double norm =
      fused ? internal::kernels::Norm({gradient.const_data_ptr<float>(), size})
            : gradient.norm().item<double>();

  const auto steps = static_cast<double>(++steps_);
  for (const GroupRange& range : ranges_) {
    const double rate = learning_rate * range.lr_scale;
    if (range.weight_decay > 0)
      range.Of(values).mul_(1 - (rate * range.weight_decay));
    const internal::kernels::AdamStep step = {
        .gradient_scale = ClipScale(norm, options_.max_grad_norm),
        .beta1 = options_.beta1,
        .beta2 = options_.beta2,
        .epsilon = options_.epsilon,
        .step_size = rate / (1 - std::pow(options_.beta1, steps)),
        .correction = std::sqrt(1 - std::pow(options_.beta2, steps))};
    if (fused) {
      const auto start = [&](const at::Tensor& flat) {
        return flat.data_ptr<float>() + range.start;
      };
      internal::kernels::ApplyAdam(
          step, start(gradient), start(mean_), start(variance_),
          {start(values), static_cast<size_t>(range.end - range.start)});
      continue;
    }
    const at::Tensor clipped = range.Of(gradient).mul(step.gradient_scale);
    const at::Tensor mean = range.Of(mean_);
    const at::Tensor variance = range.Of(variance_);
    mean.mul_(step.beta1).add_(clipped, 1 - step.beta1);
    variance.mul_(step.beta2).addcmul_(clipped, clipped, 1 - step.beta2);
    range.Of(values).addcdiv_(
        mean, variance.sqrt().div_(step.correction).add_(step.epsilon),
        -step.step_size);
  }
  flat_->MarkChanged();
  return norm;
}

TensorDict internal::CountStep(Adam& adam, double learning_rate) {
  return {{{"rate", at::scalar_tensor(learning_rate, at::kFloat)},
           {"steps", at::scalar_tensor(++adam.steps_, at::kFloat)}},
          {}};
}

at::Tensor internal::StepOnDevice(Adam& adam, const TensorDict& numbers) {
  const at::NoGradGuard no_grad;
  const AdamOptions& options = adam.options_;
  const at::Tensor& gradient = adam.flat_->Gradients();
  at::Tensor norm = gradient.norm();
  std::optional<at::Tensor> divisor;
  if (!std::isinf(options.max_grad_norm)) {
    divisor =
        norm.add(1e-6).div(options.max_grad_norm).clamp_min(1).to(at::kFloat);
  }
  for (const Adam::GroupRange& range : adam.ranges_) {
    const at::Tensor values = range.Of(adam.flat_->Values());
    const at::Tensor rate = range.lr_scale == 1
                                ? numbers["rate"]
                                : numbers["rate"].mul(range.lr_scale);
    if (range.weight_decay > 0)
      values.mul_(rate.mul(-range.weight_decay).add(1));
    at::_fused_adam_(values, range.Of(gradient), range.Of(adam.mean_),
                     range.Of(adam.variance_),
                     /*max_exp_avg_sqs=*/{}, numbers["steps"], rate,
                     options.beta1, options.beta2, /*weight_decay=*/0,
                     options.epsilon, /*amsgrad=*/false, /*maximize=*/false,
                     divisor);
  }
  adam.flat_->MarkChanged();
  return norm;
}

std::vector<at::Tensor> internal::TensorsOf(Adam& adam) {
  return {adam.flat_->Values(), adam.flat_->Gradients(), adam.mean_,
          adam.variance_};
}

}  // namespace tandem

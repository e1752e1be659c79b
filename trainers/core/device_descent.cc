#include "tandem/trainers/core/device_descent.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tandem/accelerator/transfer.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {

DeviceDescent::DeviceDescent(at::Device device)
    : device_(device),
      step_(
          "the optimiser", device,
          [this](const TensorDict& numbers, std::span<Rng> /*rngs*/) {
            return TensorDict().Set("norm", StepOnDevice(*adam_, numbers));
          },
          [this] { return TensorsOf(*adam_); }) {}

void DeviceDescent::Step(Adam& adam, double learning_rate,
                         const TensorDict& terms, double share) {
  const at::NoGradGuard no_grad;
  adam_ = &adam;
  std::vector<std::string> names = {"grad_norm"};
  std::vector<at::Tensor> values = {
      step_.Run(CountStep(adam, learning_rate))["norm"]};
  for (const auto& [name, term] : terms.Entries()) {
    if (term.tensor() == nullptr || term.tensor()->dim() != 0) continue;
    names.emplace_back(name);
    values.push_back(SentTo(*term.tensor(), device_));
  }
  at::Tensor& sums = sums_[names];
  if (!sums.defined()) {
    sums =
        at::zeros({std::ssize(names)}, at::dtype(at::kDouble).device(device_));
  }
  sums.add_(at::stack(values), share);
}

Metrics DeviceDescent::TakeSums() {
  if (sums_.empty()) return {};
  std::vector<at::Tensor> all;
  all.reserve(sums_.size());
  for (const auto& [names, sums] : sums_) all.push_back(sums);
  const std::vector<double> values = ToVector<double>(at::cat(all));
  Metrics metrics;
  for (size_t i = 0; const auto& [names, sums] : std::exchange(sums_, {})) {
    for (const std::string& name : names) metrics[name] += values[i++];
  }
  return metrics;
}

}  // namespace tandem::internal

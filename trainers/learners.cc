#include "tandem/trainers/learners.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "tandem/base/status.h"

namespace tandem::internal {

Learners::Pooled Learners::Pool(const at::Tensor& values) const {
  const at::Tensor host = values.detach().cpu().to(at::kDouble).contiguous();
  const auto own = static_cast<double>(host.numel());
  std::array<double, 3> sums = {own, 0, 0};
  for (const double value :
       std::span(host.const_data_ptr<double>(), host.numel())) {
    sums[1] += value;
    sums[2] += value * value;
  }
  Sum(at::from_blob(sums.data(), {std::ssize(sums)}, at::kDouble));
  const auto [count, sum, squares] = sums;
  if (count < 2) return {};
  return {.share = own / count,
          .mean = sum / count,
          .deviation = std::sqrt(std::max(squares - sum * sum / count, 0.0) /
                                 (count - 1))};
}

void Learners::Sum(const at::Tensor& tensor) const {
  OrThrow(group_->AllReduce(tensor));
}

void Learners::Sum(Metrics& metrics) const {
  std::vector<double> values;
  for (const auto& [name, value] : metrics) values.push_back(value);
  Sum(at::from_blob(values.data(), {std::ssize(values)}, at::kDouble));
  for (size_t i = 0; auto& [name, value] : metrics) value = values[i++];
}

}  // namespace tandem::internal

#include "tandem/trainers/learners.h"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "tandem/base/deadline.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/group.h"

namespace tandem {

int Learners::rank() const { return group_->rank(); }
int Learners::local_rank() const { return group_->options().local_rank; }
int Learners::count() const { return group_->size(); }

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
  const auto [all, sum, squares] = sums;
  if (all < 2) return {};
  return {.share = own / all,
          .mean = sum / all,
          .deviation =
              std::sqrt(std::max(squares - sum * sum / all, 0.0) / (all - 1))};
}

void Learners::Sum(const at::Tensor& tensor) const {
  if (count() == 1) return;
  const internal::Stopwatch watch;
  internal::OrThrow(group_->AllReduce(tensor));
  *seconds_ += watch.Seconds();
}

void Learners::Sum(Metrics& metrics) const {
  if (metrics.empty()) return;
  std::vector<double> values;
  for (const auto& [name, value] : metrics) values.push_back(value);
  Sum(at::from_blob(values.data(), {std::ssize(values)}, at::kDouble));
  for (size_t i = 0; auto& [name, value] : metrics) value = values[i++];
}

double Learners::Sum(double own) const {
  if (count() > 1) Sum(at::from_blob(&own, {1}, at::kDouble));
  return own;
}

}  // namespace tandem

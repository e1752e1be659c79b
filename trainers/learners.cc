#include "tandem/trainers/learners.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tandem/tensordict/layout/plain_tensor.h"
#include "tandem/trainers/core/slices.h"

namespace tandem {
namespace {

bool IsPlainFloat(const at::Tensor& values) {
  return internal::IsDense<float>(values) && !values.requires_grad();
}

// The count, the sum, and the sum of squares.
template <typename T>
std::array<double, 3> Moments(const at::Tensor& values) {
  double sum = 0;
  double squares = 0;
  for (const double value :
       std::span(values.const_data_ptr<T>(), values.numel())) {
    sum += value;
    squares += value * value;
  }
  return {static_cast<double>(values.numel()), sum, squares};
}

}  // namespace

Learners::Learners(Group& group)
    : slices_(std::make_shared<internal::Slices>(group)) {}

Learners::Learners(std::shared_ptr<internal::Slices> slices, int own)
    : slices_(std::move(slices)), own_(own) {}

int Learners::rank() const {
  return slices_->group().rank() * slices_->own_count() + own_;
}

int Learners::local_rank() const {
  return slices_->group().options().local_rank * slices_->own_count() + own_;
}

int Learners::count() const {
  return slices_->group().size() * slices_->own_count();
}

at::Tensor Learners::Pooled::Standardized(const at::Tensor& values) const {
  const double unit = deviation + 1e-8;
  if (!IsPlainFloat(values)) return values.sub(mean).div(unit);
  at::Tensor result = at::detail::empty_cpu(values.sizes(), at::kFloat);
  std::ranges::transform(
      std::span(values.const_data_ptr<float>(), values.numel()),
      result.data_ptr<float>(),
      [centre = static_cast<float>(mean), by = static_cast<float>(unit)](
          float value) { return (value - centre) / by; });
  return result;
}

std::vector<Learners::Pooled> internal::PoolEach(
    const Learners& learners, const std::vector<at::Tensor>& values) {
  std::vector<std::array<double, 3>> own;
  own.reserve(values.size());
  for (const at::Tensor& each : values) {
    own.push_back(IsPlainFloat(each)
                      ? Moments<float>(each)
                      : Moments<double>(
                            each.detach().cpu().to(at::kDouble).contiguous()));
  }
  std::vector<std::array<double, 3>> sums = own;
  if (learners.count() > 1) {
    learners.Sum(
        at::from_blob(sums.data(), {std::ssize(sums), 3}, at::kDouble));
  }
  std::vector<Learners::Pooled> pooled(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const auto [all, sum, squares] = sums[i];
    if (all < 2) continue;
    pooled[i] = {.share = own[i][0] / all,
                 .mean = sum / all,
                 .deviation = std::sqrt(
                     std::max(squares - sum * sum / all, 0.0) / (all - 1))};
  }
  return pooled;
}

Learners::Pooled Learners::Pool(const at::Tensor& values) const {
  return internal::PoolEach(*this, {values}).front();
}

void Learners::Sum(const at::Tensor& tensor) const {
  if (count() > 1) slices_->Sum(own_, tensor);
}

void internal::SumWhile(const Learners& learners, const at::Tensor& tensor,
                        c10::function_ref<void()> meanwhile) {
  if (learners.count() > 1) {
    learners.slices_->Sum(learners.own_, tensor, meanwhile);
  } else if (meanwhile) {
    meanwhile();
  }
}

void Learners::Sum(Metrics& metrics) const {
  if (metrics.empty() || count() == 1) return;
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

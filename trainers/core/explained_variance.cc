#include "tandem/trainers/core/explained_variance.h"

#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>

#include <array>
#include <vector>

namespace tandem::internal {
namespace {

// The count, the sums of targets and of errors, and those of their squares.
constexpr std::array kValueSums = {"(n)", "(t)", "(e)", "(tt)", "(ee)"};

}  // namespace

TensorDict WithValueSums(const TensorDict& terms, const at::Tensor& target,
                         const at::Tensor& error, const at::Tensor& mask,
                         double share) {
  const at::Tensor t = target.detach().flatten().to(at::kDouble);
  const at::Tensor e = error.detach().flatten().to(at::kDouble);
  at::Tensor all = at::stack({at::ones_like(t), t, e, t.mul(t), e.mul(e)});
  if (mask.defined()) all = all.where(mask.flatten(), 0);
  TensorDict more = terms.ShallowCopy();
  for (size_t i = 0;
       const at::Tensor& sum : all.sum(1).div(share > 0 ? share : 1).unbind())
    more.Set(kValueSums.at(i++), sum);
  return more;
}

Metrics WithExplainedVariance(Metrics metrics) {
  if (!metrics.contains(kValueSums.front())) return metrics;
  std::array<double, kValueSums.size()> sums{};
  for (size_t i = 0; i < sums.size(); ++i) {
    sums.at(i) = metrics[kValueSums.at(i)];
    metrics.erase(kValueSums.at(i));
  }
  const auto [n, t, e, tt, ee] = sums;
  if (const double spread = n * tt - t * t; spread > 1e-12 * n * tt)
    metrics["explained_variance"] = 1 - (n * ee - e * e) / spread;
  return metrics;
}

}  // namespace tandem::internal

#ifndef TANDEM_MODULES_CORE_ACTION_FORM_H_
#define TANDEM_MODULES_CORE_ACTION_FORM_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "tandem/modules/distributions.h"
#include "tandem/specs/spec.h"

namespace tandem::internal {

// Between an action of any shape and dtype, and the vector that a sampler works
// on: int64 indices from 0 for a discrete or an integer spec, and otherwise
// floats.
class ActionForm {
 public:
  // Each value of an integer needs a logit.
  static constexpr int64_t kMaxLogits = int64_t{1} << 16;

  // For one environment. Throws for integers with more than kMaxLogits values
  // in all.
  explicit ActionForm(Spec spec);

  const Spec& spec() const { return spec_; }
  bool is_discrete() const { return !counts_.empty(); }
  bool is_one_hot() const { return spec_.kind() == Spec::Kind::kOneHot; }
  // Of the vector.
  int64_t size() const { return size_; }
  // How many values each index has, and what its 0 stands for.
  const std::vector<int64_t>& counts() const { return counts_; }
  const std::vector<double>& lows() const { return lows_; }
  bool starts_at_zero() const {
    return std::ranges::count(lows_, 0) == std::ssize(lows_);
  }

  at::Tensor ToVector(const at::Tensor& action) const;
  at::Tensor FromVector(const at::Tensor& vector) const;

  // A distribution of actions, for one of vectors.
  std::unique_ptr<Distribution> Shaped(
      std::unique_ptr<Distribution> flat) const;

 private:
  Spec spec_;
  int64_t size_;
  std::vector<int64_t> counts_;
  std::vector<double> lows_;
};

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_ACTION_FORM_H_

#ifndef TANDEM_MODULES_MODELS_CONCATENATE_H_
#define TANDEM_MODULES_MODELS_CONCATENATE_H_

#include <ATen/ops/cat.h>

#include "tandem/modules/module.h"
#include "tandem/modules/plan/stock.h"
#include "tandem/modules/wrap.h"

namespace tandem::internal {

// Joins two entries along their last dim.
inline ModulePtr Concatenate(const Key& first, const Key& second,
                             const Key& both) {
  const auto join = [](const at::Tensor& a, const at::Tensor& b) {
    return at::cat({a, b}, -1);
  };
  return AsStock(Stock::kConcatenate, Wrap(join, {first, second}, {both}));
}

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_CONCATENATE_H_

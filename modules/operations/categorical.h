#ifndef TANDEM_MODULES_OPERATIONS_CATEGORICAL_H_
#define TANDEM_MODULES_OPERATIONS_CATEGORICAL_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tandem/modules/plan/lowering.h"

namespace tandem::internal::plan {

// Independent categories, whose float32 logits lie one after the other.
struct Categories {
  std::vector<int64_t> counts;
  Slot logits;
  // Bools, laid out as the logits.
  std::optional<Slot> mask;
};

// An action is an int64 for each category.
Sampled EmitDraw(Lowering& lowering, const Categories& categories,
                 at::IntArrayRef shape);
Score EmitScore(Lowering& lowering, const Categories& categories, Slot action);

// The first of the greatest that are allowed, with NaN as greater than all, as
// in ATen. `allowed` may be null.
int64_t Best(std::span<const float> values, const bool* allowed);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_OPERATIONS_CATEGORICAL_H_

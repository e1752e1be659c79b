// Operations that move, cast and spread the columns of slots. Each function
// adds one, and returns its output.

#ifndef TANDEM_MODULES_OPERATIONS_COLUMNS_H_
#define TANDEM_MODULES_OPERATIONS_COLUMNS_H_

#include <cstdint>
#include <vector>

#include "tandem/modules/plan/lowering.h"

namespace tandem::internal::plan {

// Some columns of a float32 slot.
struct Columns {
  Slot slot;
  int64_t first;
  int64_t count;
};

// Side by side.
Slot EmitJoin(Lowering& lowering, const std::vector<Columns>& parts,
              bool differentiable = true);

// Of slots that have one float32 for each row. The result has no dims of its
// own.
Slot EmitSum(Lowering& lowering, const std::vector<Slot>& terms);

// y = (x - subtracted) / divisor, with a number for each column.
// Either list may be empty.
struct Conversion {
  std::vector<int64_t> shape;
  at::ScalarType dtype = at::kFloat;
  std::vector<double> subtracted;
  std::vector<double> divisor;
};
Slot EmitConversion(Lowering& lowering, Slot input,
                    const Conversion& conversion);

// The slot itself if it has this dtype.
Slot EmitCast(Lowering& lowering, Slot input, at::ScalarType dtype);

// Each index becomes so many floats, all 0 if it is out of range.
Slot EmitOneHot(Lowering& lowering, Slot indices, int64_t categories);

// Each index becomes its row of the parameter `table`.
Slot EmitEmbedding(Lowering& lowering, Slot indices, const at::Tensor& table);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_OPERATIONS_COLUMNS_H_

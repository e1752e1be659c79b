#ifndef TANDEM_MODULES_OPERATIONS_RECURRENT_OPERATION_H_
#define TANDEM_MODULES_OPERATIONS_RECURRENT_OPERATION_H_

#include <vector>

#include "tandem/modules/plan/lowering.h"
#include "tandem/modules/recurrent.h"

namespace tandem::internal::plan {

// The hook of a GRU, which has one of `states`, or an LSTM, which has two. Its
// tensors and out-keys are in the order of recurrent.cc.
const char* LowerRecurrent(const RecurrentOptions& options,
                           const std::vector<Key>& states,
                           const TensorDictModule& module, Lowering& lowering);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_OPERATIONS_RECURRENT_OPERATION_H_

// Operations on the values in TensorDicts. Those on several containers pair
// tensors by key, and throw unless all have the same keys and batch size.
// Non-tensor entries are kept, from the first container, unless a comment says
// otherwise.

#ifndef TANDEM_TENSORDICT_VALUE_OPS_H_
#define TANDEM_TENSORDICT_VALUE_OPS_H_

#include <ATen/core/Tensor.h>
#include <c10/util/FunctionRef.h>

#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// As TensorDict::Apply, but `function` gets the key, and the tensor that has it
// in each container.
//
//   Apply({target, online}, [](const Key&, at::TensorList t) {
//     return t[0].lerp(t[1], 0.01);
//   });
TensorDict Apply(
    const std::vector<TensorDict>& parts,
    c10::function_ref<at::Tensor(const Key&, at::TensorList)> function);

TensorDict ZerosLike(const TensorDict& data);
TensorDict FullLike(const TensorDict& data, const at::Scalar& value);
TensorDict Detach(const TensorDict& data);
TensorDict Contiguous(const TensorDict& data);

// In page-locked memory, from which To can copy without blocking. Throws
// without an accelerator.
TensorDict PinMemory(const TensorDict& data);

// Sets every element, in place.
void Fill(TensorDict& data, const at::Scalar& value);

// From `chosen` where `mask` is true, and else from `other`, non-tensor entries
// too. The mask is bool, and broadcasts from the left over the batch dims.
TensorDict Where(const at::Tensor& mask, const TensorDict& chosen,
                 const TensorDict& other);
TensorDict MaskedFill(const TensorDict& data, const at::Tensor& mask,
                      const at::Scalar& value);

// Compares batch sizes, keys, shapes, dtypes and values, non-tensor entries
// included. It ignores devices, dim names, key order and laziness. NaN equals
// nothing.
bool AllEqual(const TensorDict& a, const TensorDict& b);
bool AllClose(const TensorDict& a, const TensorDict& b, double relative = 1e-5,
              double absolute = 1e-8);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_VALUE_OPS_H_

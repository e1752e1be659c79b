// TensorDicts as bytes, for messages between processes. docs/protocol.md has
// the format.
//
// Both directions throw past the limits in stored_form.h.

#ifndef TANDEM_TENSORDICT_ENCODING_CODEC_H_
#define TANDEM_TENSORDICT_ENCODING_CODEC_H_

#include <c10/util/FunctionRef.h>

#include "tandem/base/bytes.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Each tensor's data starts at a multiple of kAlignment from the start of
// `out`.
void Encode(const TensorDict& data, ByteWriter& out);

// Gives contiguous CPU tensors that own their memory. Throws for any malformed
// input, and never allocates more for tensors than the input's size.
TensorDict Decode(ByteReader& in);

// The same, but the tensors' data travels apart and need not be copied. One
// gives each tensor to `take`, and the other asks `give` for them in the same
// order, on `device`.
using TensorTaker = c10::function_ref<void(const at::Tensor&)>;
using TensorGiver =
    c10::function_ref<at::Tensor(at::IntArrayRef, at::ScalarType)>;
void EncodeApart(const TensorDict& data, ByteWriter& out, TensorTaker take);
TensorDict DecodeApart(ByteReader& in, at::Device device, TensorGiver give);

// The size of all tensors' data together.
int64_t DataBytes(const TensorDict& data);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_ENCODING_CODEC_H_

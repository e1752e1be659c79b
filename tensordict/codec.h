// TensorDicts as bytes, for messages between processes. docs/protocol.md has
// the format.
//
// Both directions throw past the limits in stored_form.h.

#ifndef TANDEM_TENSORDICT_CODEC_H_
#define TANDEM_TENSORDICT_CODEC_H_

#include "tandem/base/bytes.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Each tensor's data starts at a multiple of kAlignment from the start of
// `out`.
void Encode(const TensorDict& data, ByteWriter& out);

// Gives contiguous CPU tensors that own their memory. Throws for any malformed
// input, and never allocates more for tensors than the input's size.
TensorDict Decode(ByteReader& in);

// The size of all tensors' data together.
int64_t DataBytes(const TensorDict& data);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CODEC_H_

// For those that cannot take the padding that a TurnRecorder leaves in a
// rollout.

#ifndef TANDEM_ENVS_AGENTS_PADDING_H_
#define TANDEM_ENVS_AGENTS_PADDING_H_

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// If there is any, the other steps in one row.
TensorDict WithoutPadding(const TensorDict& rollout, const at::Tensor& mask);

// Puts copies of the real steps in its place, in order and as often as it
// takes. A step that is not followed by its successor counts as truncated.
// Throws if that cannot serve, as for a `recurrent` model.
TensorDict WithPaddingFilled(const TensorDict& rollout, bool recurrent);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_PADDING_H_

// The two ways in which learners add up tensors. Both work in place, and are
// calls of the whole group.

#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_SUMS_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_SUMS_H_

#include <ATen/core/Tensor.h>

#include <span>

#include "absl/status/status.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/collective/meanwhile.h"

namespace tandem::internal {

// Each rank has as many `terms`, all alike in shape, dtype and device. Every
// one becomes the sum of them all, added pairwise in an order that depends only
// on how many there are in all. So the bits are the same however they are dealt
// to ranks, and whatever carries them. With several ranks it waits for the
// device. `meanwhile` runs only if there is another rank to wait for.
absl::Status SumInOrder(Group& group, std::span<const at::Tensor> terms,
                        Meanwhile meanwhile = {});

// For a tensor on the group's GPU, in the order that NCCL chooses. It does not
// wait, so a failure may show only in a later call.
absl::Status SumOnStream(Group& group, const at::Tensor& tensor);

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_SUMS_H_

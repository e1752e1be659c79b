#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_MEANWHILE_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_MEANWHILE_H_

#include <c10/util/FunctionRef.h>

namespace tandem::internal {

// Work that a collective call runs once, on the calling thread, after it has
// sent this rank's data and before it waits for the others'. It may be null. It
// must not throw, use the group, or touch the call's tensors.
using Meanwhile = c10::function_ref<void()>;

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_MEANWHILE_H_

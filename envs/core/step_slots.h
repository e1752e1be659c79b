// Filling in the tensors of a step that lie in a collector's buffers.

#ifndef TANDEM_ENVS_CORE_STEP_SLOTS_H_
#define TANDEM_ENVS_CORE_STEP_SLOTS_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "tandem/envs/core/step_layout.h"
#include "tandem/modules/context.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

inline constexpr const char* kStepMismatch =
    "the environment's step does not match its specs";
inline constexpr const char* kResetMismatch =
    "the environment's reset does not match its specs";

// Lets `fill` write into the tensors of `slots` or set others, and leaves the
// result in `slots`. Throws with the complaint if that has another layout.
void FillSlots(TensorDict& slots, const char* complaint,
               c10::function_ref<void(TensorDict&)> fill);

// Makes "done" the union of the other two flags. An environment that says only
// "done" means that the episode is over for good.
void SettleFlags(const TensorDict& next, const std::vector<FlagKeys>& levels);

// For an environment that may be stepped several times before the reset, or
// whose episodes may be ended from outside.
inline Context WithoutComingReset(Context context) {
  context.worker_streams.coming_reset = nullptr;
  return context;
}

// What Env::Step would get at each t: a step without its "next", but for copies
// of the `carried` keys there.
std::function<TensorDict(int64_t)> StepInputs(const TensorDict& steps,
                                              const std::vector<Key>& carried);

// Copies the rows for which `mask` is true, between two blocks of `bytes`. A
// null `from` is zeros.
void CopyMaskedRows(std::span<const bool> mask, const void* from, void* to,
                    size_t bytes);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_STEP_SLOTS_H_

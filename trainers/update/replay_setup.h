// A learner's replay buffer, as the config's section "replay" describes it.
// These throw ArgError.

#ifndef TANDEM_TRAINERS_UPDATE_REPLAY_SETUP_H_
#define TANDEM_TRAINERS_UPDATE_REPLAY_SETUP_H_

#include <cstdint>
#include <memory>

#include "tandem/replay/replay_buffer.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal {

// An equal part, with the remainder among the first ranks.
int64_t OwnPart(int64_t all, const Learners& learners);

// An unroll of one step for each of a shard's environments, with the policy's
// actions and recurrent state.
TensorDict ZeroRollout(const AlgorithmInputs& inputs);

// With its storage, for rows like these. `priorities` are the defaults of its
// keys, and with `prioritized` so is that sampler.
std::unique_ptr<ReplayBuffer> MakeReplayBuffer(
    const AlgorithmInputs& inputs, const TensorDict& example, bool prioritized,
    const PrioritizedSampling& priorities);

// The last learner on each machine checks for all of them there.
void CheckReplayFitsMemory(const Args& replay, double own_bytes,
                           bool rows_in_memory, int local_rank);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_UPDATE_REPLAY_SETUP_H_

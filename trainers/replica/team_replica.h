#ifndef TANDEM_TRAINERS_REPLICA_TEAM_REPLICA_H_
#define TANDEM_TRAINERS_REPLICA_TEAM_REPLICA_H_

#include <cstdint>
#include <memory>

#include "tandem/trainers/replica/replica.h"

namespace tandem::internal {

// Replica::Make, for an environment with several agents: a ModelTrainer for
// each group, and in self-play a League.
std::unique_ptr<Replica> MakeTeamReplica(const Args& config,
                                         const Settings& settings,
                                         const EnvSpecs& games,
                                         int64_t decay_frames,
                                         const Learners& learners);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_REPLICA_TEAM_REPLICA_H_

#ifndef TANDEM_ENVS_AGENTS_GROUP_ENV_H_
#define TANDEM_ENVS_AGENTS_GROUP_ENV_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "tandem/envs/agents/games.h"
#include "tandem/envs/agents/roster.h"
#include "tandem/envs/env.h"

namespace tandem::internal {

// One group's view of some games, with the SpecsOfGroup, so that ordinary
// transforms serve it. It works only in a SteppedEnv. A reset starts no game:
// it shows what the agent sees now.
class GroupEnv final : public Env {
 public:
  // What its caller tells it for each step.
  struct Turn {
    // Those whose actions count.
    std::vector<int64_t> rows;
    // For each row. A step adds its reward, and then gives that sum.
    float* earned = nullptr;
    // Steps the games, once any other groups have given their actions.
    std::function<void(const Context&)> step_games;
  };

  // All four must outlive it.
  GroupEnv(const Roster& roster, const AgentSet& group, const Games& games,
           const Turn& turn);

  // It has no state.
  std::optional<EnvSnapshot> Save() const override { return EnvSnapshot(); }
  void Load(const EnvSnapshot& /*snapshot*/) override {}

 private:
  BoundEnv DoBind(const TensorDict& steps,
                  const std::vector<Key>& carried) override;
  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override;
  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override;

  // For each of the group's agents, from its observation in `games` to `own`.
  std::vector<RowCopier> ObservationCopiers(const TensorDict& games,
                                            const TensorDict& own) const;
  StepFunction BindStep(const TensorDict& step) const;
  StepFunction BindReset(const TensorDict& steps) const;

  const Roster& roster_;
  const AgentSet& group_;
  const Games& games_;
  const Turn& turn_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_GROUP_ENV_H_

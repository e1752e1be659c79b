#include "tandem/envs/agents/group_env.h"

#include <utility>

#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/modules/core/step_view.h"

namespace tandem::internal {
namespace {

constexpr const char* kOnlyBound =
    "with several agents, transforms must keep to their specs, and to the CPU";

}  // namespace

GroupEnv::GroupEnv(const Roster& roster, const AgentSet& group,
                   const Games& games, const Turn& turn)
    : Env(SpecsOfGroup(roster, group, games.specs())),
      roster_(roster),
      group_(group),
      games_(games),
      turn_(turn) {}

BoundEnv GroupEnv::DoBind(const TensorDict& steps,
                          const std::vector<Key>& /*carried*/) {
  return {BindStep(StepOf(steps, 0)), BindReset(steps)};
}

void GroupEnv::DoReset(const at::Tensor& /*mask*/, TensorDict& /*observation*/,
                       const Context& /*context*/) {
  TORCH_CHECK(false, kOnlyBound);
}

void GroupEnv::DoStep(const TensorDict& /*input*/, TensorDict& /*next*/,
                      const Context& /*context*/) {
  TORCH_CHECK(false, kOnlyBound);
}

std::vector<RowCopier> GroupEnv::ObservationCopiers(
    const TensorDict& games, const TensorDict& own) const {
  const TensorDict central = games.Select(specs().provenance.central);
  const TensorDict observation = own.Select(KeysOf({specs().observation}));
  std::vector<RowCopier> copiers;
  copiers.reserve(group_.agents.size());
  for (const int agent : group_.agents) {
    copiers.emplace_back(central.ShallowCopy().Update(
                             games.GetNested({kAgents, roster_.agents[agent]})),
                         observation);
  }
  return copiers;
}

StepFunction GroupEnv::BindStep(const TensorDict& step) const {
  const auto size = std::ssize(group_.agents);
  const TensorDict next = step.GetNested("next");
  std::vector<RowCopier> actions;
  std::vector<std::vector<int64_t>> rows;
  for (const int agent : group_.agents) {
    actions.emplace_back(step, games_.steps().actions().GetNested(
                                   {kAgents, roster_.agents[agent]}));
    rows.push_back(EveryRow(games_.count(), std::ssize(rows), size));
  }
  return [this, size, actions, rows, games = EveryRow(games_.count()),
          observations = ObservationCopiers(games_.steps().next(), next),
          reward = next["reward"].data_ptr<float>(),
          terminated = next["terminated"].data_ptr<bool>(),
          truncated = next["truncated"].data_ptr<bool>(),
          done = next["done"].data_ptr<bool>(),
          owner = next](int64_t /*t*/, const Context& context) {
    for (const int64_t& row : turn_.rows)
      actions[row % size].Copy({&row, 1}, {&games[row / size], 1});
    turn_.step_games(context);
    for (int64_t i = 0; i < size; ++i) {
      observations[i].Copy(games, rows[i]);
      for (const int64_t game : games) {
        const Outcome outcome = games_.AgentOutcome(game, group_.agents[i]);
        const int64_t row = rows[i][game];
        reward[row] = turn_.earned[row] += outcome.reward;
        terminated[row] = outcome.terminated;
        truncated[row] = outcome.truncated;
        done[row] = outcome.terminated || outcome.truncated;
      }
    }
  };
}

StepFunction GroupEnv::BindReset(const TensorDict& steps) const {
  return [size = std::ssize(group_.agents),
          observations =
              ObservationCopiers(games_.steps().now(), StepOf(steps, 1)),
          mask = RawSteps<bool>(steps[{"next", "done"}])](
             int64_t /*t*/, const Context& /*context*/) {
    for (int64_t row = 0; row < std::ssize(mask[0]); ++row) {
      if (!mask[0][row]) continue;
      const int64_t game = row / size;
      observations[row % size].Copy({&game, 1}, {&row, 1});
    }
  };
}

}  // namespace tandem::internal

#include "tandem/envs/agents/games.h"

#include <utility>

#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/envs/transforms/transformed_env.h"

namespace tandem::internal {
namespace {

std::unique_ptr<Env> OnHost(std::unique_ptr<Env> env) {
  if (AreOnCpu(env->specs())) return env;
  return Transformed(std::move(env),
                     std::make_shared<DeviceCastTransform>(at::kCPU));
}

}  // namespace

Games::Games(std::unique_ptr<Env> env, const std::vector<std::string>& agents)
    : steps_(OnHost(std::move(env))),
      terminated_(steps_.next()["terminated"].data_ptr<bool>()),
      truncated_(steps_.next()["truncated"].data_ptr<bool>()) {
  agents_.reserve(agents.size());
  for (const std::string& agent : agents) {
    const TensorDict next = steps_.next().GetNested({kAgents, agent});
    agents_.push_back({steps_.now()[OfAgent(agent, kActs)].data_ptr<bool>(),
                       next["reward"].data_ptr<float>(),
                       next["terminated"].data_ptr<bool>(),
                       next["truncated"].data_ptr<bool>()});
  }
}

void Games::Truncate(int64_t game) {
  if (HasEnded(game)) return;
  truncated_[game] = true;
  steps_.next()["done"].data_ptr<bool>()[game] = true;
}

}  // namespace tandem::internal

#include "tandem/envs/agents/agent_specs.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <variant>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/text.h"
#include "tandem/envs/core/step_slots.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/specs/spec_ops.h"

namespace tandem::internal {
namespace {

std::optional<Key> WithinAgent(const std::string& agent, const Key& key) {
  const std::span<const std::string> names = key.names();
  if (names.size() < 3 || names[0] != kAgents || names[1] != agent)
    return std::nullopt;
  return Key(names.subspan(2));
}

}  // namespace

std::string StemOf(const std::string& agent) {
  const std::string stem =
      agent.substr(0, agent.find_last_not_of("0123456789_- ") + 1);
  return stem.empty() ? "agent" : stem;
}

std::vector<std::string> AgentsIn(const EnvSpecs& specs) {
  std::vector<std::string> agents;
  if (specs.reward.Has("reward")) return agents;
  for (const auto& [key, spec] : specs.observation.Leaves()) {
    const std::span<const std::string> names = key.names();
    if (names.size() == 3 && names[0] == kAgents && names[2] == kActs)
      agents.push_back(names[1]);
  }
  std::ranges::sort(agents, {}, [](const std::string& name) {
    return std::tuple(StemOf(name), name.size(), name);
  });
  return agents;
}

EnvSpecs SpecsOfGame(const std::vector<std::string>& agents,
                     const std::vector<EnvSpecs>& own) {
  if (agents.empty() || std::ssize(agents) > kMaxAgents) {
    throw ArgError(absl::StrCat("an environment may have from 1 to ",
                                kMaxAgents, " agents, not ", agents.size()));
  }
  EnvSpecs game = {.reward = Composite()};
  std::set<std::string> seen;
  for (size_t i = 0; const std::string& agent : agents) {
    const EnvSpecs& one = own[i++];
    if (agent.empty() || !seen.insert(agent).second) {
      throw ArgError("each agent needs a name of its own, unlike " +
                     Quoted(agent));
    }
    if (one.observation.Has(kActs)) {
      throw ArgError(c10::str("the observation of ", Quoted(agent),
                              " cannot have an entry named ", Key(kActs)));
    }
    const Key level = {kAgents, agent};
    game.observation.Set(level, one.observation)
        .Set(level / kActs, one.done["done"]);
    game.action.Set(level, one.action);
    game.reward.Set(level, one.reward);
    game.done.Set(level, one.done);
    for (const auto& [action, mask] : one.action_masks)
      game.action_masks.emplace_back(level / action, level / mask);
  }
  return game;
}

EnvSpecs SpecsOfAgent(const EnvSpecs& games, const std::string& agent) {
  const auto needs = [&](const Composite& part, const Key& key,
                         at::ScalarType dtype) {
    const Key whole = OfAgent(agent, key);
    TORCH_CHECK(part.Has(whole) && part[whole].dtype() == dtype &&
                    part[whole].shape().slice(1) == at::IntArrayRef{1},
                "an environment with several agents needs ", whole, ", a ",
                dtype, " of shape [batch, 1]");
  };
  needs(games.observation, kActs, at::kBool);
  needs(games.reward, "reward", at::kFloat);
  for (const char* flag : {"done", "terminated", "truncated"})
    needs(games.done, flag, at::kBool);
  const auto own_part = [&](const Composite& part) {
    return Index(part.GetNested({kAgents, agent}).To(at::kCPU), {0});
  };
  EnvSpecs own = {.observation = own_part(games.observation),
                  .action = own_part(games.action)};
  own.observation.Erase(kActs);
  for (const auto& [action, mask] : games.action_masks) {
    const std::optional<Key> inner_action = WithinAgent(agent, action);
    const std::optional<Key> inner_mask = WithinAgent(agent, mask);
    TORCH_CHECK(!inner_action || inner_mask, "the mask of ", action,
                " must be among that agent's own observations");
    if (inner_action && inner_mask)
      own.action_masks.emplace_back(*inner_action, *inner_mask);
  }
  return own;
}

StepFunction ClearAgentsFlags(const EnvSpecs& games, const TensorDict& steps) {
  std::vector<StepBytes> flags;
  for (const auto& [key, spec] : games.done.Leaves()) {
    if (key.names().size() > 1) flags.emplace_back(steps.Get(key));
  }
  return [flags, done = RawSteps<bool>(steps[{"next", "done"}])](
             int64_t t, const Context& /*context*/) {
    for (const StepBytes& flag : flags)
      CopyMaskedRows(done[t], nullptr, flag[t + 1], flag.size());
  };
}

}  // namespace tandem::internal

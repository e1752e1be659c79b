#include "tandem/envs/agents/roster.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tandem/base/text.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/specs/spec_ops.h"

namespace tandem::internal {
namespace {

using Names = std::vector<std::string>;

// Fit for a key of a config, and for the name of a folder.
std::string PlainName(std::string name) {
  constexpr size_t kMaxBytes = 64;
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c) && c != '-'; }, '_');
  return name.substr(0, kMaxBytes);
}

// Each entry of the section lists agents, by name or by stem.
std::vector<AgentSet> ListedSets(const Args& section, const Names& agents) {
  std::vector<AgentSet> sets;
  std::set<int> taken;
  for (const Args::Entry& entry : section.Given()) {
    if (PlainName(entry.name) != entry.name) {
      section.Refuse(
          entry.name,
          R"(needs a name of up to 64 letters, digits, "_" and "-")");
    }
    AgentSet set = {.name = entry.name};
    for (const std::string& item : section.GetTexts(entry.name)) {
      const bool exact = std::ranges::count(agents, item) > 0;
      const size_t before = set.agents.size();
      for (int i = 0; i < std::ssize(agents); ++i) {
        if ((exact ? agents[i] : StemOf(agents[i])) != item) continue;
        if (!taken.insert(i).second) {
          section.Refuse(entry.name, absl::StrCat("has ", Quoted(agents[i]),
                                                  ", which is listed twice"));
        }
        set.agents.push_back(i);
      }
      if (set.agents.size() > before) continue;
      section.Refuse(entry.name,
                     absl::StrCat("has ", Quoted(item), ", which is no agent",
                                  Alternatives(item, agents)));
    }
    std::ranges::sort(set.agents);
    if (!set.agents.empty()) sets.push_back(std::move(set));
  }
  return sets;
}

// Puts each agent that is in no set yet with the first such one that is
// `alike`.
template <typename Alike>
void AddOtherSets(std::vector<AgentSet>& sets, const Names& agents,
                  Alike alike) {
  std::set<int> taken;
  std::map<std::string, int> uses;
  for (const AgentSet& set : sets) {
    taken.insert(set.agents.begin(), set.agents.end());
    ++uses[set.name];
  }
  std::vector<AgentSet> others;
  for (int i = 0; i < std::ssize(agents); ++i) {
    if (taken.contains(i)) continue;
    const auto found = std::ranges::find_if(others, [&](const AgentSet& set) {
      return alike(set.agents.front(), i);
    });
    (found == others.end() ? others.emplace_back() : *found)
        .agents.push_back(i);
  }
  for (AgentSet& set : others) {
    std::set<std::string> stems;
    for (const int i : set.agents) stems.insert(StemOf(agents[i]));
    ++uses[set.name = PlainName(absl::StrJoin(stems, "_"))];
  }
  for (AgentSet& set : others) {
    if (uses[set.name] > 1) set.name = PlainName(agents[set.agents.front()]);
    while (std::ranges::count(sets, set.name, &AgentSet::name) > 0)
      set.name += '_';
    sets.push_back(set);
  }
}

std::vector<AgentSet> ReadGroups(const Args& section, const Names& agents,
                                 const EnvSpecs& games) {
  std::vector<EnvSpecs> own;
  own.reserve(agents.size());
  for (const std::string& agent : agents)
    own.push_back(SpecsOfAgent(games, agent));
  const Args listed = section.Section("groups");
  std::vector<AgentSet> groups = ListedSets(listed, agents);
  for (const AgentSet& group : groups) {
    for (const int first = group.agents.front(); const int i : group.agents) {
      if (own[i] == own[first]) continue;
      listed.Refuse(
          group.name,
          absl::StrCat(
              "has ", Quoted(agents[first]), " and ", Quoted(agents[i]),
              ", which differ in their spaces, and so cannot share a policy"));
    }
  }
  const bool share = section.Get("share", true);
  AddOtherSets(groups, agents,
               [&](int a, int b) { return share && own[a] == own[b]; });
  // Not as they were typed, which must not matter.
  std::ranges::sort(groups, {}, &AgentSet::agents);

  Names names;
  for (const AgentSet& group : groups) names.push_back(group.name);
  for (const std::string& name : section.GetTexts("frozen")) {
    const auto found = std::ranges::find(groups, name, &AgentSet::name);
    if (found == groups.end()) {
      section.Refuse("frozen",
                     absl::StrCat("has ", Quoted(name), ", which is no group",
                                  Alternatives(name, names)));
    }
    found->frozen = true;
  }
  return groups;
}

std::vector<AgentSet> ReadSides(const Args& section, const Names& agents) {
  std::vector<AgentSet> sides = ListedSets(section.Section("sides"), agents);
  const bool one_stem =
      sides.empty() && StemOf(agents.front()) == StemOf(agents.back());
  AddOtherSets(sides, agents, [&](int a, int b) {
    return !one_stem && StemOf(agents[a]) == StemOf(agents[b]);
  });
  std::ranges::sort(sides, {}, &AgentSet::agents);
  return sides;
}

}  // namespace

Roster Roster::Read(const Args& section, const EnvSpecs& games) {
  const Names agents = AgentsIn(games);
  const Names critics = {"own", "state", "observations"};
  Roster roster = {
      .agents = agents,
      .groups = ReadGroups(section, agents, games),
      .sides = ReadSides(section, agents),
      .critic = static_cast<Critic>(
          std::ranges::find(critics, section.Choose("critic", critics, "own")) -
          critics.begin())};
  if (roster.critic == Critic::kState && CentralKeys(roster, games).empty()) {
    section.Refuse("critic",
                   "is state, but the environment has no global state; "
                   "observations gives the critic those of all agents");
  }
  section.CheckAllRead();
  return roster;
}

void CheckHasSides(const Roster& roster, const char* use) {
  if (roster.sides.size() > 1) return;
  throw ArgError(
      absl::StrCat(use, " needs at least two sides, but all agents are on ",
                   Quoted(roster.sides.front().name), "; see agents.sides"));
}

std::vector<Key> CentralKeys(const Roster& roster, const EnvSpecs& games) {
  std::vector<Key> keys = KeysOf({games.observation});
  std::erase_if(keys, [&](const Key& key) {
    if (key.names().front() != kAgents)
      return roster.critic != Roster::Critic::kState;
    return roster.critic != Roster::Critic::kObservations ||
           key == OfAgent(key.names()[1], kActs) || IsMask(key, games);
  });
  return keys;
}

EnvSpecs SpecsOfGroup(const Roster& roster, const AgentSet& group,
                      const EnvSpecs& games) {
  EnvSpecs own = SpecsOfAgent(games, roster.agents[group.agents.front()]);
  own.provenance.central = CentralKeys(roster, games);
  for (const Key& key : own.provenance.central) {
    TORCH_CHECK(!own.observation.Has(key),
                "a centralised critic needs the key ", key,
                ", which an agent's observation has");
    own.observation.Set(key, Index(games.observation[key].To(at::kCPU), {0}));
  }
  own.provenance.own = KeysOf({own.observation});
  return Batched(own, games.done.shape().front() * std::ssize(group.agents));
}

}  // namespace tandem::internal

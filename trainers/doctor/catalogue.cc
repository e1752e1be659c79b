#include "tandem/trainers/doctor/catalogue.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/tensordict/encoding/json.h"
#include "tandem/trainers/config/new_defaults.h"
#include "tandem/trainers/replica/training_state.h"

namespace tandem::internal {
namespace {

std::string DefaultOf(const Args::Entry& entry) {
  const std::string items = absl::StrJoin(entry.items, ", ");
  return entry.is_list ? "[" + items + "]" : items;
}

// Returns whether a run could start from this config.
bool AddKeysReadFrom(const Args& config, Catalogue::Part& keys) {
  const std::vector<Args::Entry> given = config.Given();
  if (!Catching([&] {
         AddNewDefaults(config);
         const Settings settings = ReadSettings(config);
         Group alone;
         const TrainingState state(config, settings,
                                   EnvDescription::Of(settings.job),
                                   settings.total_frames, alone);
       }).ok())
    return false;
  for (const Args::Entry& entry : config.Resolved()) {
    if (entry.name.starts_with("env.args.")) continue;
    std::vector<std::string>& defaults = keys[entry.name];
    const std::string value = DefaultOf(entry);
    if (std::ranges::count(given, entry.name, &Args::Entry::name) == 0 &&
        !value.empty() && std::ranges::count(defaults, value) == 0)
      defaults.push_back(value);
  }
  return true;
}

struct NamedPart {
  std::string title;
  const Catalogue::Part* part;
  // Under which JSON has what is said of each name, if it has that.
  const char* field;
};

std::vector<NamedPart> PartsNamed(const Catalogue& all,
                                  const std::string& only) {
  std::vector<NamedPart> parts = {{"environments", &all.environments, nullptr},
                                  {"transforms", &all.transforms, "options"},
                                  {"models", &all.models, nullptr},
                                  {"algorithms", &all.algorithms, "model"},
                                  {"keys", &all.keys, "defaults"}};
  std::erase_if(parts, [&](const auto& part) {
    return !only.empty() && part.title != only;
  });
  if (parts.empty()) {
    throw ArgError(
        "cannot list " + Quoted(only) +
        "; there are environments, transforms, models, algorithms and keys");
  }
  return parts;
}

}  // namespace

Catalogue Catalogue::OfThisProgram() {
  Catalogue all;
  for (const std::string& id : EnvIds()) all.environments[id];
  all.environments["gym:ID"] = {"any of Gymnasium's"};
  all.environments["gymvec:ID"] = {"the same as a vector environment"};
  all.environments["pettingzoo:ID"] = {"any of PettingZoo's"};
  for (const std::string& id : TransformIds()) {
    const Args list = {{"0.id", id}};
    // One that needs an option has read it before it refuses.
    Catching([&] { MakeTransforms(list); }).IgnoreError();
    std::vector<std::string>& options = all.transforms[id];
    for (const Args::Entry& entry : list.Section("0").Resolved()) {
      if (entry.name != "id")
        options.push_back(absl::StrCat(entry.name, "=", DefaultOf(entry)));
    }
  }
  for (const std::string& id : ModelIds()) all.models[id];
  AddKeysReadFrom({{"env.id", "ConnectFour-v0"}}, all.keys);
  AddKeysReadFrom({{"env.id", "ConnectFour-v0"}, {"self_play.pool_size", "1"}},
                  all.keys);
  for (const std::string& id : AlgorithmIds()) {
    all.algorithms[id] = {FindAlgorithm(id).model};
    if (!AddKeysReadFrom({{"algorithm", id}, {"env.id", "CartPole-v1"}},
                         all.keys))
      AddKeysReadFrom({{"algorithm", id}, {"env.id", "Pendulum-v1"}}, all.keys);
  }
  // Sections whose keys the user names, and one whose default needs the run.
  for (const char* name :
       {"agents.groups", "agents.sides", "curriculum", "decay_frames",
        "env.args", "env.python", "env.transforms", "eval.env_args"})
    all.keys[name];
  return all;
}

std::string Catalogue::AsText(const std::string& only) const {
  std::string text;
  for (const auto& [title, part, field] : PartsNamed(*this, only)) {
    if (only.empty())
      absl::StrAppend(&text, text.empty() ? "" : "\n", title, ":\n");
    for (const auto& [name, notes] : *part) {
      absl::StrAppend(
          &text, only.empty() ? "  " : "",
          Printable(
              notes.empty()
                  ? name
                  : absl::StrFormat(
                        "%-28s %s", name,
                        absl::StrJoin(notes, part == &keys ? " or " : " "))),
          "\n");
    }
  }
  return text;
}

std::string Catalogue::AsJson(const std::string& only) const {
  nlohmann::ordered_json json;
  for (const auto& [title, part, field] : PartsNamed(*this, only)) {
    for (const auto& [name, notes] : *part) {
      auto& entry = json[title][name] = nlohmann::ordered_json::object();
      if (part == &algorithms) {
        entry[field] = notes.front();
      } else if (field != nullptr) {
        entry[field] = notes;
      }
    }
  }
  return JsonText(json);
}

}  // namespace tandem::internal

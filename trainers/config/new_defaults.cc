#include "tandem/trainers/config/new_defaults.h"

#include <algorithm>
#include <string>
#include <vector>

#include "tandem/base/host.h"
#include "tandem/envs/python_options.h"
#include "tandem/modules/models/model_ids.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal {
namespace {

// Null unless it has a value.
const Args::Entry* GivenAs(const std::vector<Args::Entry>& entries,
                           const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Args::Entry::name);
  return found == entries.end() || found->items.empty() ? nullptr : &*found;
}

void TakeDefaultsFrom(const std::vector<Args::Entry>& then, Args config) {
  for (const Args::Entry& entry : config.Given()) {
    if (entry.place != kNewDefault) continue;
    config.Erase(entry.name);
    if (const Args::Entry* kept = GivenAs(then, entry.name)) config.Set(*kept);
  }
}

}  // namespace

std::string ValueOr(const Args& config, const std::string& name,
                    const std::string& fallback) {
  const std::vector<Args::Entry> given = config.Given();
  const Args::Entry* entry = GivenAs(given, name);
  return entry == nullptr ? fallback : entry->items.front();
}

bool NamesPythonEnv(const Args& config) {
  return IsPythonEnv(ValueOr(config, "env.id", ""));
}

void AddNewDefaults(Args config) {
  const auto add = [&](const std::string& name, const std::string& value) {
    if (GivenAs(config.Given(), name) == nullptr)
      config.Set({.name = name, .items = {value}, .place = kNewDefault});
  };
  add("capture", "true");
  add("env.entries_by_name", "false");
  if (NamesPythonEnv(config)) add("env.python.action_mask", "auto");

  const std::string algorithm = ValueOr(config, "algorithm", "ppo");
  if (algorithm == "sac") add("sac.normalize_entropy", "true");
  if (algorithm == "sac" || algorithm == "dqn")
    add("replay.renormalize", "true");
  if (std::ranges::count(AlgorithmIds(), algorithm) == 0 &&
      !IsHosted(algorithm))
    return;
  const AlgorithmEntry entry = FindAlgorithm(algorithm);
  const std::string& usual = entry.model;
  const std::string model = ValueOr(config, "model.id", usual);
  if (IsHosted(model)) add("model.form", usual);
  // Without it PQN, which has no target network, diverges.
  if (algorithm == "pqn" && entry.is_built_in && IsBuiltInModel(model))
    add("model.layer_norm", "true");
  // The models that release 1.0.0 lacked have the following by themselves.
  const bool has_actor =
      model == "actor_critic" || model == "soft_actor_critic";
  if (has_actor) add("model.normalize_actions", "true");
  if (!has_actor && model != "q_network") return;
  add("model.scale_by_bounds", "true");
  add("model.binary_images", "true");
  add("model.max_one_hot", "256");
}

void KeepModelDefaults(const Args& config, const Args& model) {
  TakeDefaultsFrom(model.Given(), config.Section("model"));
}

void KeepSavedDefaults(Args config, const Args& saved) {
  const std::vector<Args::Entry> then = saved.Given();
  TakeDefaultsFrom(then, config);
  if (const std::string source = ValueOr(saved, "init_from", "");
      !source.empty()) {
    if (ValueOr(config, "init_from", "").empty())
      config.Set({.name = "init_from", .items = {source}});
  } else if (!ValueOr(config, "init_from", "").empty()) {
    config.Refuse("init_from",
                  "is for a new run, and this one resumes from its own "
                  "checkpoint; choose another out");
  }
  if (const Args::Entry* slices = GivenAs(then, "learners.slices");
      slices != nullptr && GivenAs(config.Given(), slices->name) == nullptr) {
    config.Set(*slices);
  }
}

}  // namespace tandem::internal

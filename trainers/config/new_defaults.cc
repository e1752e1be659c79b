#include "tandem/trainers/config/new_defaults.h"

#include <algorithm>
#include <string>
#include <vector>

#include "tandem/base/interpreter.h"
#include "tandem/modules/models/model_ids.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/config/peek.h"

namespace tandem::internal {
namespace {

void TakeDefaultsFrom(const std::vector<Args::Entry>& then, Args config) {
  for (const Args::Entry& entry : config.Given()) {
    if (entry.place != kNewDefault) continue;
    config.Erase(entry.name);
    if (const Args::Entry* kept = GivenAs(then, entry.name)) config.Set(*kept);
  }
}

}  // namespace

void AddNewDefaults(Args config) {
  const auto add = [&](const std::string& name, const std::string& value) {
    if (GivenAs(config.Given(), name) == nullptr)
      config.Set({.name = name, .items = {value}, .place = kNewDefault});
  };
  add("capture", "true");
  add("env.reserved_names", "false");
  if (NamesPythonEnv(config)) add("env.python.action_mask", "auto");

  const std::string algorithm = Peek(config, "algorithm", "ppo");
  if (std::ranges::count(AlgorithmIds(), algorithm) == 0 &&
      !IsPythonCode(algorithm))
    return;
  const AlgorithmEntry entry = FindAlgorithm(algorithm);
  if (entry.is_built_in && algorithm == "sac")
    add("sac.normalize_entropy", "true");
  if (entry.is_built_in && (algorithm == "sac" || algorithm == "dqn"))
    add("replay.renormalize", "true");
  const std::string& usual = entry.model;
  const std::string model = Peek(config, "model.id", usual);
  if (IsPythonCode(model)) add("model.form", usual);
  // PQN relies on it in place of a target network (Gallici et al., 2025).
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
  if (const std::string source = Peek(saved, "init_from", "");
      !source.empty()) {
    if (Peek(config, "init_from", "").empty())
      config.Set({.name = "init_from", .items = {source}});
  } else if (!Peek(config, "init_from", "").empty()) {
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

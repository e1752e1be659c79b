#include "tandem/trainers/trained/trained_run.h"

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/envs/agents/group_unroll.h"
#include "tandem/envs/core/acting_weights.h"
#include "tandem/modules/weights.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/trained/saved_weights.h"

namespace tandem::internal {

namespace {

bool IsHere(const std::string& device) {
  return Catching(
             [&] { return absl::StatusOr<at::Device>(FindDevice(device)); })
      .ok();
}

}  // namespace

TrainedRun::TrainedRun(const std::filesystem::path& folder,
                       std::span<const std::string> overrides) {
  SavedWeights saved = SavedWeights::Open(folder);
  folder_ = std::move(saved.folder);
  weights_ = std::move(saved.weights);
  const Args changes = OrThrow(ParseOverrides(overrides));
  for (const Args::Entry& entry : changes.Given()) {
    if (!entry.name.starts_with("env.") && !entry.name.starts_with("eval.")) {
      changes.Refuse(entry.name,
                     "cannot change here; only keys under env and eval can");
    }
  }
  changes_env_ = !changes.Section("env").Given().empty();
  config_ = OrThrow(LoadStoredConfig(ConfigOfRun(folder), {}));
  // The user's options also replace those that evaluation has for itself.
  for (const Args::Entry& entry : changes.Section("env.args").Given())
    config_.Erase("eval.env_args." + entry.name);
  OrThrow(ParseOverrides(overrides, config_));
  // The machine that trained may have had a device that this one lacks.
  if (changes.Get("env.device", "").empty() &&
      !IsHere(config_.Get("env.device", "cpu"))) {
    config_.Erase("env.device");
  }
  // Another environment may not know the option at all.
  if (!changes.Get("env.id", "").empty()) {
    for (const Args::Entry& entry : changes.Given()) {
      if (entry.items.empty() && !entry.is_list) config_.Erase(entry.name);
    }
  }
  job_ = ReadJob(config_, Job().model_id);
}

TrainedRun::TrainedRun(Args config, TensorDict weights)
    : folder_(config.Get("out", "")),
      config_(std::move(config)),
      job_(ReadJob(config_, Job().model_id)),
      weights_(std::move(weights)) {}

void TrainedRun::CheckChangesRead() const {
  for (const char* section : {"env", "eval"})
    config_.Section(section).CheckAllRead();
}

ModulePtr TrainedRun::PolicyFor(std::string_view env_id, const EnvSpecs& specs,
                                const Transform& transforms) const {
  try {
    ModulePtr policy = MakeJobModel(job_, specs, at::kCPU).policy;
    LoadActingWeights(Weights(*policy), transforms,
                      weights_.GetNested("policy"));
    return policy;
  } catch (...) {
    RefuseEnv(env_id);
  }
}

Team TrainedRun::TeamFor(std::string_view env_id, const EnvSpecs& games) const {
  try {
    TORCH_CHECK(weights_.Contains({"policy", kGroups}),
                "it was trained for one agent, not for several");
    Team team(job_, games, at::kCPU);
    team.Load(weights_.GetNested("policy"));
    return team;
  } catch (...) {
    RefuseEnv(env_id);
  }
}

void TrainedRun::RefuseEnv(std::string_view env_id) const {
  throw ArgError(absl::StrCat("the policy in ", Quoted(folder_.string()),
                              " cannot act in ", Quoted(env_id), ": ",
                              StatusOfCurrentException().message()));
}

}  // namespace tandem::internal

#include "tandem/trainers/trained/weight_source.h"

#include "tandem/base/files/file.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/envs/agents/group_unroll.h"
#include "tandem/envs/export/export_folder.h"
#include "tandem/trainers/checkpoint/weights_digest.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/trained/saved_weights.h"

namespace tandem::internal {
namespace {

WeightSource SourceOfRun(const std::filesystem::path& path) {
  const auto [folder, all] = SavedWeights::Open(path);
  WeightSource source;
  source.folder = folder;
  source.model =
      OrThrow(LoadStoredConfig(ConfigOfRun(folder), {})).Section("model");
  source.sha256 = WeightsSha256(all);
  if (!all.Contains({"policy", kGroups})) {
    source.weights[""] = all;
    return source;
  }
  for (const std::string& side : all.Keys()) {
    const TensorDict groups = all.GetNested({side, kGroups});
    for (const std::string& name : groups.Keys())
      source.weights[name].Set(side, groups.GetNested(name));
  }
  return source;
}

}  // namespace

WeightSource WeightSource::Open(const std::filesystem::path& path) {
  if (std::filesystem::exists(ConfigOfRun(path))) return SourceOfRun(path);
  WeightSource source;
  source.folder = path;
  TensorDict all;
  const auto add = [&](const std::filesystem::path& folder, bool needs_group) {
    if (!std::filesystem::exists(folder / "policy.json")) return false;
    const Export one = Export::Read(folder);
    if (needs_group && one.group.empty()) return false;
    source.model = one.model;
    all.Set("of " + one.group,
            source.weights[one.group].Set("policy", one.weights));
    return true;
  };
  if (!add(path, /*needs_group=*/false)) {
    for (const std::string& name : File::Open(path).List())
      add(path / name, /*needs_group=*/true);
  }
  if (source.weights.empty()) {
    throw ArgError(Quoted(path.string()) +
                   " is no run, checkpoint or export: it has neither "
                   "config.yaml nor policy.json");
  }
  source.sha256 = WeightsSha256(all);
  return source;
}

}  // namespace tandem::internal

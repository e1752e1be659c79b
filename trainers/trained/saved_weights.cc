#include "tandem/trainers/trained/saved_weights.h"

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/files/replacement.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/checkpoint/checkpoints.h"
#include "tandem/trainers/checkpoint/weights_digest.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/records/text_files.h"

namespace tandem::internal {
namespace {

bool IsThere(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

SavedWeights InCheckpoint(const std::filesystem::path& folder) {
  return {folder, OrThrow(LoadMapped(folder / kCheckpointLearner))
                      .GetNested("weights")
                      .Clone()};
}

}  // namespace

SavedWeights SavedWeights::Open(const std::filesystem::path& folder) {
  const std::string name = Quoted(folder.string());
  if (!IsThere(ConfigOfRun(folder)))
    throw ArgError(name + " is not the folder of a run: it has no config.yaml");
  if (IsThere(folder / "manifest.json")) {
    VerifyWeights(folder);
    return InCheckpoint(folder);
  }
  const bool finished = IsThere(SummaryOfRun(folder));
  if (const std::filesystem::path newest =
          finished ? "" : FindWeights(CheckpointsOfRun(folder));
      !newest.empty())
    return InCheckpoint(newest);
  if (!IsThere(WeightsOfRun(folder))) {
    throw ArgError(absl::StrCat("the run in ", name,
                                " has no weights, since it has not finished "
                                "training, and no checkpoint yet"));
  }
  const TensorDict weights = OrThrow(Load(WeightsOfRun(folder)));
  if (finished && ReadJsonObject(SummaryOfRun(folder))["weights_sha256"] !=
                      WeightsSha256(weights)) {
    throw StatusError(
        absl::StatusCode::kDataLoss,
        absl::StrCat(
            "the weights in ", name,
            " do not match the weights_sha256 in its summary.json, so one of "
            "the two is damaged; name one of the run's checkpoints instead"));
  }
  return {folder, weights};
}

std::filesystem::path BestPolicyOf(const std::filesystem::path& run) {
  std::filesystem::path best = CurrentPath(BestOfRun(run));
  if (IsBestPolicy(best)) return best;
  if (IsThere(SummaryOfRun(run)) && !IsThere(best) &&
      OrThrow(LoadStoredConfig(ConfigOfRun(run), {}))
              .Get("eval.every_frames", int64_t{0}) == 0)
    return run;
  throw ArgError(Quoted(run.string()) +
                 " has no best policy; a run keeps one once it has evaluated "
                 "on the way, with eval.every_frames");
}

}  // namespace tandem::internal

#include "tandem/trainers/interim/best_policy.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tandem/base/files/replacement.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/checkpoint/env_file.h"
#include "tandem/trainers/checkpoint/weights_digest.h"
#include "tandem/trainers/config/file_names.h"
#include "tandem/trainers/records/evaluation_text.h"
#include "tandem/trainers/records/text_files.h"

namespace tandem::internal {
namespace {

std::string CriterionOf(const EvaluationSettings& settings) {
  const EvaluationOptions& options = settings.interim;
  std::string text = absl::StrCat(
      settings.lowest_is_best ? "lowest " : "highest ", settings.best_by,
      " with ", options.sample ? "sampled" : "deterministic",
      " actions in at most ", options.max_steps, " steps");
  for (const Args::Entry& entry : options.env_args) {
    absl::StrAppend(&text, ", ", entry.name, "=",
                    absl::StrJoin(entry.items, ","));
  }
  return text;
}

}  // namespace

BestPolicy::BestPolicy(const std::filesystem::path& run, int64_t frames,
                       const EvaluationSettings& settings, Texts texts)
    : folder_(BestOfRun(run)),
      by_(settings.best_by),
      sign_(settings.lowest_is_best ? -1 : 1),
      criterion_(CriterionOf(settings)),
      texts_(std::move(texts)) {
  nlohmann::json kept = ReadJsonObject(SummaryOfRun(CurrentPath(folder_)));
  if (kept.contains("best_by") && kept["frames"] > frames) {
    const std::filesystem::path aside = folder_.string() + ".earlier";
    if (IsBestPolicy(aside)) std::filesystem::remove_all(aside);
    std::filesystem::rename(CurrentPath(folder_), aside);
    return;
  }
  if (kept["criterion"] != criterion_ || !kept["frames"].is_number() ||
      !kept["best_value"].is_number())
    return;
  frames_ = kept["frames"].get<int64_t>();
  value_ = kept["best_value"];
}

bool BestPolicy::Offer(const RunLog::Score& score, const TensorDict& weights) {
  const Evaluation& evaluation = score.evaluation;
  const std::string name = by_.substr(by_.find('/') + 1);
  TORCH_CHECK(by_ == "return" || (evaluation.info.contains(name) &&
                                  std::isfinite(evaluation.info.at(name))),
              "eval.best_by is ", Quoted(by_),
              ", which the evaluation has not reported");
  const double value =
      by_ == "return" ? evaluation.returns.mean : evaluation.info.at(name);
  if (frames_ && std::pair(sign_ * value, score.frames) <=
                     std::pair(sign_ * value_, *frames_))
    return false;

  const Replacement replacement(folder_);
  TORCH_CHECK(!std::filesystem::exists(folder_) || IsBestPolicy(folder_),
              Quoted(folder_.string()),
              " holds something else than a best policy");
  Record summary = {{"format_version", RunFolder::kFormatVersion},
                    {"frames", score.frames},
                    {"best_by", by_},
                    {"best_value", value},
                    {"criterion", criterion_}};
  std::ranges::move(ReturnsOf(evaluation), std::back_inserter(summary));
  summary.insert(summary.end(), {{"eval_info", evaluation.info},
                                 {"episodes", evaluation.returns.count},
                                 {"weights_sha256", WeightsSha256(weights)}});
  const File fresh = replacement.NewFolder();
  OrThrow(Save(weights, WeightsOfRun(fresh.path())));
  OrThrow(ReplaceText(ConfigOfRun(fresh.path()), texts_.config_yaml));
  OrThrow(ReplaceText(fresh.path() / kEnvFile, texts_.env_file));
  OrThrow(ReplaceText(SummaryOfRun(fresh.path()), RecordAsJson(summary, 2)));
  fresh.Sync();
  replacement.Commit();
  frames_ = score.frames;
  value_ = value;
  return true;
}

}  // namespace tandem::internal

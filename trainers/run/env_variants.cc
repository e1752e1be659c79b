#include "tandem/trainers/run/env_variants.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/trainers/checkpoint/env_file.h"
#include "tandem/trainers/trained/video_job.h"

namespace tandem::internal {
namespace {

// Bounds may differ. An observation may have fewer categories.
void CheckSpacesFit(const Composite& usual, const Composite& other,
                    bool is_action) {
  TORCH_CHECK(usual.Leaves().size() == other.Leaves().size(), "it has ", other,
              " in place of ", usual);
  for (const auto& [key, spec] : usual.Leaves()) {
    TORCH_CHECK(other.Has(key), "it lacks ", key);
    const Spec own = other[key];
    bool fits = own.shape() == spec.shape() && own.dtype() == spec.dtype() &&
                own.is_discrete() == spec.is_discrete();
    if (fits && spec.is_discrete()) {
      fits =
          (is_action ? own.high().eq(spec.high()) : own.high().le(spec.high()))
              .all()
              .item<bool>();
    }
    TORCH_CHECK(fits, key, " is then ", own, ", but the model is made for ",
                spec);
  }
}

void CheckVariant(Job job, const std::vector<Args::Entry>& changes,
                  const EnvDescription& env) {
  job.envs_per_shard = 1;
  job.env_workers = 0;
  const EnvSpecs usual = SpecsOfFirst(env.specs);
  const EnvSpecs other =
      SpecsOfFirst(EnvDescription::Of(WithEnvArgs(job, changes)).specs);
  CheckSpacesFit(usual.observation, other.observation, /*is_action=*/false);
  CheckSpacesFit(usual.action, other.action, /*is_action=*/true);
}

}  // namespace

void CheckEnvVariants(const Args& config, const Settings& settings,
                      const EnvDescription& env) {
  const auto blaming = [&](const std::string& name, const std::string& verdict,
                           c10::function_ref<void()> check) {
    try {
      check();
    } catch (...) {
      config.Refuse(name, absl::StrCat(verdict, ": ",
                                       StatusOfCurrentException().message()));
    }
  };
  const Job& job = settings.job;
  for (const CurriculumOption& option : settings.curriculum) {
    const std::vector<std::string>& all = option.values;
    // A simulator may be slow to build. The second is the first that may be no
    // integer.
    for (const std::string& value :
         option.is_ramp ? std::vector{all[0], all[1], all.back()} : all) {
      blaming("curriculum." + option.name,
              "cannot have the value " + Quoted(value),
              [&] { CheckVariant(job, {{option.name, {value}}}, env); });
    }
  }
  const EvaluationSettings& evaluation = settings.evaluation;
  if (!evaluation.last.env_args.empty()) {
    blaming("eval.env_args", "cannot be used",
            [&] { CheckVariant(job, evaluation.last.env_args, env); });
  }
  if (!evaluation.video.empty()) {
    blaming("eval.video", "cannot be used",
            [&] { JobToFilm(job, "video." + evaluation.video, 1); });
  }
}

}  // namespace tandem::internal

#include "tandem/trainers/trained/evaluate_run.h"

#include <ATen/Parallel.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "tandem/base/streams.h"
#include "tandem/distributed/learner/job_limits.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/kernels/switch.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/records/evaluation_text.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/records/text_files.h"
#include "tandem/trainers/trained/video_job.h"

namespace tandem::internal {
namespace {

Evaluation EvaluateTeam(const TrainedRun& run, std::unique_ptr<Env> games,
                        std::string against, const EvaluationOptions& options,
                        const Rng& rng) {
  const std::string& env_id = run.job().env_id;
  const Team team = run.TeamFor(env_id, games->specs());
  if (against.empty()) {
    against =
        run.config().Get("self_play.pool_size", 0) > 0 ? "random" : "self";
  }
  if (against == "self" || against == "random") {
    return team.Evaluate(std::move(games), {.random = against == "random"},
                         options, rng);
  }
  const Team rival = TrainedRun(against).TeamFor(env_id, games->specs());
  return team.Evaluate(std::move(games), {.rival = &rival}, options, rng);
}

Evaluation PlayIn(const Job& job, const TrainedRun& run,
                  const EvaluationOptions& options,
                  const EvaluationRequest& request) {
  // These decide the rounding.
  SetPrecision(ReadPrecision(run.config()));
  SetKernelsEnabled(run.config().Get("kernels", true));
  at::set_num_threads(
      run.config().Get("learners.threads", 1, {.min = 1, .max = kMaxThreads}));
  auto [env, transforms] = MakeEvaluationEnv(job, options);
  // The environment may have had a copy, and has refused what it does not know.
  for (const Args& section : {run.job().env_args, run.job().env_python}) {
    for (const Args::Entry& entry : section.Given()) section.MarkRead(entry);
  }
  run.CheckChangesRead();
  const Rng rng =
      StreamOf(request.seed.value_or(job.seed), Stream::kEvaluation);
  if (!AgentsIn(env->specs()).empty()) {
    return EvaluateTeam(run, std::move(env), request.against, options, rng);
  }
  if (!request.against.empty())
    throw ArgError("--against needs an environment with several agents");
  const ModulePtr policy = run.PolicyFor(job.env_id, env->specs(), *transforms);
  return Evaluate(*FittedTo(policy, std::move(env)), policy, options, rng);
}

}  // namespace

Evaluation EvaluateRun(const TrainedRun& run, const EvaluationOptions& options,
                       const EvaluationRequest& request) {
  return PlayIn(run.job(), run, options, request);
}

void RecordVideo(const TrainedRun& run, const std::filesystem::path& file,
                 const EvaluationRequest& request) {
  EvaluationOptions options = ReadEvaluation(run.config()).last;
  options.episodes = 1;
  options.max_steps = std::min(options.max_steps, kMaxVideoSteps);
  const Job job =
      JobToFilm(WithEnvArgs(run.job(), std::exchange(options.env_args, {})),
                file, options.max_steps);
  std::error_code absent;
  const auto before = std::filesystem::last_write_time(file, absent);
  PlayIn(job, run, options, request);
  TORCH_CHECK(std::filesystem::last_write_time(file, absent) != before,
              "the environment has not finished the video");
}

Record ScoreRun(const TrainedRun& run, const EvaluationRequest& request,
                const std::filesystem::path& video, const Screen& screen,
                const std::function<void()>& before_step) {
  Progress progress(screen, 1);
  EvaluationOptions options = ReadEvaluation(run.config()).last;
  options.before_step = before_step;
  if (!video.empty()) {
    progress.Doing("recording the video");
    RecordVideo(run, video, request);
  }
  const Evaluation evaluation =
      EvaluateRun(run, Watched(options, progress), request);
  const nlohmann::json trained =
      ReadJsonObject(SummaryOfRun(run.folder()))["episode_return_mean"];
  if (trained.is_number() && !options.sample && options.env_args.empty() &&
      !run.changes_env() && request.against.empty() &&
      run.config().Section("curriculum").Given().empty()) {
    if (const std::optional<std::string> hint =
            SamplingHint(evaluation, trained))
      progress.Say(*hint);
  }
  Record record = ReturnsOf(evaluation);
  record.insert(
      record.end(),
      {{"eval_info", evaluation.info},
       {"episodes", options.episodes},
       {"episodes_cut", evaluation.episodes_cut},
       {"seed", static_cast<int64_t>(request.seed.value_or(run.job().seed))}});
  return record;
}

}  // namespace tandem::internal

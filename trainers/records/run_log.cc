#include "tandem/trainers/records/run_log.h"

#include <ATen/ops/scalar_tensor.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "tandem/base/args_bytes.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/distributed/learner/position.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/trainers/config/config_match.h"
#include "tandem/trainers/records/evaluation_text.h"
#include "tandem/trainers/records/metrics_server.h"

namespace tandem::internal {
namespace {

// The return that the progress bar shows is the mean of this many episodes.
constexpr size_t kRecentEpisodes = 100;

Record RecordOf(const Event& event) {
  Record record = {{"event", event.name}};
  for (const auto& [name, value] : event.fields) {
    std::visit([&](const auto& held) { record.emplace_back(name, held); },
               value);
  }
  return record;
}

void AddScore(const RunLog::Score& score, Record& record) {
  record.emplace_back("eval_frames", score.frames);
  std::ranges::move(ReturnsOf(score.evaluation), std::back_inserter(record));
  for (const auto& [name, mean] : score.evaluation.info)
    record.emplace_back("eval_info/" + name, mean);
}

std::string HowToJoin(const Event& listening, bool needs_token) {
  return "waiting for actors; start one with: tandem actor --connect " +
         std::get<std::string>(listening.fields.front().second) +
         (needs_token ? " --token-file FILE" : "");
}

}  // namespace

std::string LineOf(const Event& event) {
  std::string line = event.name;
  for (const auto& [name, value] : event.fields) {
    std::visit(
        [&](const auto& held) { absl::StrAppend(&line, " ", name, "=", held); },
        value);
  }
  return line;
}

RunLog::RunLog(std::unique_ptr<RunFolder> folder, const Settings& settings,
               const Watcher& watcher)
    : folder_(std::move(folder)),
      title_(absl::StrCat(settings.algorithm, " on ", settings.job.env_id)),
      total_frames_(settings.total_frames),
      every_updates_(settings.log_every_updates),
      awaits_actors_(settings.actors.remote_only ||
                     settings.actors.min_count >
                         std::max(settings.actors.count, 1)),
      needs_token_(!settings.actors.token_file.empty()),
      topology_{settings.actors.count > 0 || settings.actors.remote_only,
                LagOf(settings.job) > 0, settings.learners.size},
      evaluates_greedily_(!settings.evaluation.last.sample &&
                          settings.evaluation.last.env_args.empty() &&
                          settings.curriculum.empty()),
      progress_(watcher.screen, settings.total_frames),
      on_update_(watcher.on_update),
      metrics_server_(watcher.metrics_server),
      unseen_sums_(settings.job.env_info_sums) {
  progress_.Say(
      absl::StrCat("training ", title_, " in ", folder_->path().string()));
  if (metrics_server_ == nullptr) return;
  metrics_server_->Set({{"total_frames", total_frames_},
                        {"actors", actors_},
                        {"actors_lost", actors_lost_}});
  OnEvent({.name = "serving_metrics",
           .fields = {{"address", metrics_server_->address().ToString()}}});
}

absl::Status RunLog::Start(const Args& config) {
  constexpr double kFirstSeconds = 2;
  refresher_.emplace(kFirstSeconds,
                     std::bind_front(&RunLog::RefreshReport, this));
  Args resolved = InForce(config);
  // A pickle is no hyperparameter.
  for (const char* name :
       {"out", "resume", "algorithm_code", "env.python.code", "model.code"})
    resolved.Erase(name);
  return folder_->AppendHyperparameters(frames_, GivenValues(resolved));
}

void RunLog::OnSource(const std::string& path, const std::string& sha256) {
  source_ = path;
  source_sha256_ = sha256;
  OnEvent({.name = "weights_loaded",
           .fields = {{"path", path}, {"weights_sha256", sha256}}});
}

void RunLog::Warn(const std::string& name, const std::string& reason) {
  OnEvent({.name = name, .fields = {{"reason", reason}}});
  const std::scoped_lock lock(mutex_);
  warnings_.push_back(reason);
}

TensorDict RunLog::Save() {
  const std::scoped_lock lock(mutex_);
  TensorDict state({{"updates", Int64Scalar(updates_)},
                    {"frames", Int64Scalar(frames_)},
                    {"seconds", at::scalar_tensor(seconds(), at::kDouble)},
                    {"unlogged_info", BytesAsTensor(unlogged_.info.ToBytes())},
                    {"actors_joined", Int64Scalar(actors_joined_)},
                    {"actors_lost", Int64Scalar(actors_lost_)}},
                   {});
  unlogged_.episodes.SaveIn(state);
  if (!source_.empty()) {
    state.Set("source", BytesAsTensor(source_))
        .Set("source_sha256", BytesAsTensor(source_sha256_));
  }
  return state;
}

void RunLog::Load(const TensorDict& state) {
  const auto count = [&](const char* key) {
    return state[key].item<int64_t>();
  };
  updates_ = count("updates");
  first_frames_ = frames_ = count("frames");
  seconds_ = state["seconds"].item<double>();
  unlogged_.episodes = EpisodeTotals::LoadFrom(state);
  if (state.Contains("source")) {
    source_ = TensorAsBytes(state["source"]);
    source_sha256_ = TensorAsBytes(state["source_sha256"]);
  }
  if (state.Contains("unlogged_info")) {
    unlogged_.info =
        InfoMeans::FromBytes(TensorAsBytes(state["unlogged_info"]));
  }
  const std::scoped_lock lock(mutex_);
  actors_joined_ = count("actors_joined");
  actors_lost_ = count("actors_lost");
}

void OnEarlyEvent(RunFolder& folder, const Screen& screen, bool needs_token,
                  const Event& event) {
  folder.AppendEvent(RecordOf(event)).IgnoreError();
  screen.write(Printable(event.name == "listening"
                             ? HowToJoin(event, needs_token)
                             : LineOf(event)) +
               "\n");
}

void RunLog::OnEvent(const Event& event) {
  const std::scoped_lock lock(mutex_);
  event_status_.Update(folder_->AppendEvent(RecordOf(event)));
  if (event.name == "actor_joined") ++actors_joined_;
  if (event.name == "actor_lost") ++actors_lost_;
  actors_ += static_cast<int>(event.name == "actor_joined") -
             static_cast<int>(event.name == "actor_lost");
  if (metrics_server_ != nullptr)
    metrics_server_->Set({{"actors", actors_}, {"actors_lost", actors_lost_}});

  if (event.name == "checkpoint" || event.name == "best_policy" ||
      event.name == "learner_stuck")
    return;
  // An ordinary start is not worth a line for each actor.
  if (awaits_actors_ && event.name == "listening") {
    progress_.Say(HowToJoin(event, needs_token_));
  } else if (awaits_actors_ || actors_lost_ > 0 ||
             (event.name != "listening" && event.name != "actor_joined")) {
    progress_.Say(LineOf(event));
  }
}

void RunLog::OnExecution(const std::vector<GeneralPath>& collect,
                         const std::vector<GeneralPath>& update) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> said;
  for (const auto& [part, paths] :
       {std::pair{"collect", collect}, {"update", update}}) {
    std::vector<std::map<std::string, std::string>> general;
    for (const auto& [what, reason] : paths) {
      general.push_back({{"what", what}, {"reason", reason}});
      const std::string text = absl::StrCat(what, " (", reason, ")");
      if (std::ranges::count(said, text) == 0) said.push_back(text);
    }
    event_status_.Update(folder_->AppendEvent(
        {{"event", "execution"}, {"part", part}, {"general", general}}));
  }
  if (!said.empty()) {
    progress_.Say(Printable(
        absl::StrCat("on the general path: ", absl::StrJoin(said, "; "))));
  }
}

void RunLog::Totals::Add(const Update& update) {
  for (const Episode& episode : update.episodes) episodes.Add(episode);
  info.Add(update.info);
  for (const auto& [name, value] : update.metrics) metrics[name] = value;
  spent.Add(update.spent);
}

absl::StatusOr<bool> RunLog::OnUpdate(const Update& update) {
  ++updates_;
  frames_ = update.frames;
  seconds_ = update.seconds;
  unroll_bytes_ += update.unroll_bytes;
  for (const Episode& episode : update.episodes) {
    recent_returns_.push_back(episode.total_reward);
    if (recent_returns_.size() > kRecentEpisodes) recent_returns_.pop_front();
  }
  Progress::State state = {.frames = frames_, .seconds = seconds_};
  if (!recent_returns_.empty()) state.episode_return = RecentReturn();
  progress_.Update(state);

  Watcher::Reply reply;
  if (on_update_ || metrics_server_ != nullptr) {
    Totals own;
    own.Add(update);
    Record line = LineFor(own, update.score);
    if (on_update_) reply = on_update_(line);
    line.insert(line.end(), reply.metrics.begin(), reply.metrics.end());
    line.emplace_back("last_update_timestamp_seconds",
                      int64_t{std::time(nullptr)});
    if (metrics_server_ != nullptr) metrics_server_->Set(line);
  }
  unlogged_.Add(update);
  for (const auto& [name, value] : reply.metrics)
    unlogged_.metrics[name] = value;
  if (updates_ % every_updates_ == 0 || frames_ >= total_frames_ ||
      reply.finish || update.score) {
    const Totals totals = std::exchange(unlogged_, {});
    for (const auto& [name, mean] : totals.info.Means())
      std::erase(unseen_sums_, name);
    TANDEM_RETURN_IF_ERROR(
        folder_->AppendMetrics(frames_, LineFor(totals, update.score)));
  }
  const std::scoped_lock lock(mutex_);
  TANDEM_RETURN_IF_ERROR(event_status_);
  return reply.finish;
}

absl::Status RunLog::OnScore(const Score& score) {
  Record record = {
      {"update", updates_}, {"frames", frames_.load()}, {"wall_s", seconds()}};
  AddScore(score, record);
  return folder_->AppendMetrics(frames_, record);
}

double RunLog::RecentReturn() const {
  return std::reduce(recent_returns_.begin(), recent_returns_.end()) /
         static_cast<double>(recent_returns_.size());
}

Record RunLog::LineFor(const Totals& totals,
                       const std::optional<Score>& score) const {
  const auto& [episodes, info, metrics, spent] = totals;
  Record record = {
      {"update", updates_}, {"frames", frames_.load()}, {"wall_s", seconds()}};
  std::ranges::move(episodes.Metrics(), std::back_inserter(record));
  record.insert(record.end(), {{"wait_s", spent.wait_s},
                               {"update_s", spent.update_s},
                               {"communicate_s", spent.communicate_s}});
  if (spent.evaluate_s > 0) record.emplace_back("evaluate_s", spent.evaluate_s);
  for (const auto& [name, mean] : info.Means())
    record.emplace_back("info/" + name, mean);
  if (score) AddScore(*score, record);
  for (const auto& [name, value] : metrics) {
    // An algorithm's metric cannot stand in for one of the run's.
    const bool taken =
        std::ranges::count(record, name, &Record::value_type::first) > 0;
    record.emplace_back(taken ? "algorithm_" + name : name, value);
  }
  return record;
}

absl::Status RunLog::WriteReport(ReportParts parts) {
  parts.title = title_;
  parts.frames = frames_;
  parts.topology = topology_;
  parts.facts.insert(parts.facts.end(),
                     {{"Frames", absl::StrCat(parts.frames)},
                      {"Training time", absl::StrFormat("%.1f s", seconds())}});
  if (seconds() > 0) {
    parts.facts.emplace_back(
        "Frames a second",
        absl::StrFormat("%.0f", static_cast<double>(parts.frames) / seconds()));
  }
  std::unique_lock lock(mutex_);
  parts.notes = warnings_;
  lock.unlock();
  return folder_->WriteReport(std::move(parts));
}

double RunLog::RefreshReport() {
  // It reads all metrics each time, and is to take a fiftieth of a core at
  // most.
  const Stopwatch watch;
  const std::string state = absl::StrFormat(
      "%.0f%% at %s",
      100.0 * static_cast<double>(frames_) / static_cast<double>(total_frames_),
      absl::FormatTime("%Y-%m-%d %H:%M:%S %Z", absl::Now(),
                       absl::LocalTimeZone()));
  Catching([&] {
    return WriteReport({.facts = {{"Training", state}}, .is_live = true});
  }).IgnoreError();
  return std::max(10.0, 50 * watch.Seconds());
}

absl::Status RunLog::OnFinish(const Outcome& outcome) {
  refresher_.reset();
  progress_.Doing("");
  const Evaluation& evaluation = outcome.evaluation;
  // No other thread reads them any more.
  std::vector<std::string>& warnings = warnings_;
  if (evaluation.episodes_cut > 0) {
    warnings.push_back(
        absl::StrCat(evaluation.episodes_cut,
                     " evaluation episodes were cut short at eval.max_steps"));
  }
  for (const std::string& name : unseen_sums_) {
    if (evaluation.info.contains(name)) continue;
    warnings.push_back(absl::StrCat("env.info_sums has ", Quoted(name),
                                    ", which no episode has reported"));
  }
  if (const std::optional<std::string> hint =
          SamplingHint(evaluation, RecentReturn());
      hint && evaluates_greedily_)
    warnings.push_back(*hint);
  for (const std::string& warning : warnings) progress_.Say(warning);

  ReportFacts facts = {{"Evaluation return", WithInterval(evaluation.returns)}};
  Record scalars = ReturnsOf(evaluation);
  std::string numbers;
  for (const auto& [name, mean] : evaluation.info) {
    facts.emplace_back("Evaluation info/" + name,
                       absl::StrFormat("%.4g", mean));
    scalars.emplace_back("eval_info/" + name, mean);
    absl::StrAppend(&numbers, " ", name, "=", facts.back().second);
  }
  if (!numbers.empty()) progress_.Say("evaluation info" + numbers);
  if (outcome.best_frames) {
    facts.emplace_back("Best policy",
                       absl::StrCat("at ", *outcome.best_frames, " frames"));
    progress_.Say(absl::StrCat("the best policy, from frame ",
                               *outcome.best_frames, ", is in ",
                               BestOfRun(folder_->path()).string()));
  }
  if (!source_.empty()) facts.emplace_back("Started from", source_);
  progress_.Say(absl::StrCat("evaluation return ",
                             WithInterval(evaluation.returns),
                             ", weights_sha256 ", outcome.weights_sha256));
  for (auto& [name, value] : scalars) name.insert(0, "final/");
  TANDEM_RETURN_IF_ERROR(folder_->AppendScalars(frames_, scalars));
  TANDEM_RETURN_IF_ERROR(
      WriteReport({.facts = std::move(facts), .video = outcome.video}));
  const std::scoped_lock lock(mutex_);
  TANDEM_RETURN_IF_ERROR(folder_->WriteSummary(SummaryOf(outcome)));
  return event_status_;
}

Record RunLog::SummaryOf(const Outcome& outcome) const {
  const int64_t frames = frames_;
  Record summary = {{"format_version", RunFolder::kFormatVersion},
                    {"frames", frames},
                    {"wall_s", seconds()},
                    {"frames_per_s", static_cast<double>(frames) / seconds()},
                    {"episode_return_mean", RecentReturn()}};
  std::ranges::move(ReturnsOf(outcome.evaluation), std::back_inserter(summary));
  summary.insert(summary.end(),
                 {{"eval_info", outcome.evaluation.info},
                  {"weights_sha256", outcome.weights_sha256},
                  {"unroll_bytes_per_frame",
                   static_cast<double>(unroll_bytes_) /
                       static_cast<double>(frames - first_frames_)},
                  {"actors_joined", actors_joined_},
                  {"actors_lost", actors_lost_},
                  {"warnings", warnings_}});
  if (outcome.best_frames)
    summary.emplace_back("best_frames", *outcome.best_frames);
  if (!source_.empty()) {
    summary.insert(summary.end(), {{"init_from", source_},
                                   {"init_weights_sha256", source_sha256_}});
  }
  return summary;
}

void RunLog::OnFailure(const absl::Status& status) {
  refresher_.reset();
  progress_.Doing("");
  folder_
      ->AppendEvent(
          {{"event", "stopped"}, {"reason", std::string(status.message())}})
      .IgnoreError();
  WriteReport({.facts = {{"Stopped", std::string(status.message())}}})
      .IgnoreError();
}

}  // namespace tandem::internal

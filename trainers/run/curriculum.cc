#include "tandem/trainers/run/curriculum.h"

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

constexpr int64_t kCurriculumVersion = 1;

}  // namespace

Curriculum::Curriculum(std::vector<CurriculumOption> options, int64_t lag)
    : lag_(lag) {
  for (CurriculumOption& option : options)
    tracks_.push_back({std::move(option)});
}

EnvChanges Curriculum::Changes() const {
  std::vector<Args::Entry> entries;
  entries.reserve(tracks_.size());
  for (const Track& track : tracks_)
    entries.push_back({track.option.name, {track.option.values[track.stage]}});
  return EnvChanges(std::move(entries));
}

Metrics Curriculum::Values() const {
  Metrics metrics;
  for (const Track& track : tracks_) {
    metrics["curriculum/" + track.option.name] =
        ParseNumber(track.option.values[track.stage]).value_or(track.stage);
  }
  return metrics;
}

bool Curriculum::Track::Passes(int64_t round_frames,
                               std::span<const Episode> ended,
                               const InfoMeans& info) {
  if (stale_rounds > 0) {
    --stale_rounds;
    return false;
  }
  if (option.metric.starts_with("info/")) {
    const InfoMeans::Total total =
        info.TotalOf(option.metric.substr(option.metric.find('/') + 1));
    sum += total.sum;
    episodes += total.episodes;
  } else {
    const bool of_length = option.metric == "episode_length_mean";
    for (const Episode& episode : ended) {
      sum += of_length ? static_cast<double>(episode.length)
                       : episode.total_reward;
    }
    episodes += std::ssize(ended);
  }
  frames += round_frames;
  for (const Episode& episode : ended) ended_frames += episode.length;
  // The first to end are the short ones, which may be all the successes.
  if (episodes < option.episodes || 4 * ended_frames < 3 * frames) return false;
  frames = ended_frames = 0;
  ++judged;
  const double mean =
      std::exchange(sum, 0) / static_cast<double>(std::exchange(episodes, 0));
  return option.below ? mean <= option.thresholds[stage]
                      : mean >= option.thresholds[stage];
}

std::vector<Event> Curriculum::Count(int64_t frames_before, int64_t frames,
                                     std::span<const Episode> episodes,
                                     const InfoMeans& info) {
  std::vector<Event> events;
  for (Track& track : tracks_) {
    const CurriculumOption& option = track.option;
    const int64_t former = track.stage;
    if (!option.frames.empty()) {
      track.stage = std::ranges::upper_bound(option.frames, frames) -
                    option.frames.begin();
    } else if (!track.is_over() &&
               track.Passes(frames - frames_before, episodes, info)) {
      ++track.stage;
      track.stale_rounds = lag_;
    }
    if (track.stage == former) continue;
    events.push_back({"curriculum",
                      {{"option", option.name},
                       {"value", option.values[track.stage]},
                       {"frames", frames}}});
  }
  return events;
}

std::vector<std::string> Curriculum::Unfinished() const {
  std::vector<std::string> sentences;
  for (const Track& track : tracks_) {
    if (track.is_over()) continue;
    const CurriculumOption& option = track.option;
    sentences.push_back(absl::StrCat(
        "the curriculum has taken ", option.name, " only to ",
        option.values[track.stage], ", and not to ", option.values.back(),
        option.frames.empty() && track.judged + track.episodes == 0
            ? "; no episode has reported " + option.metric
            : ""));
  }
  return sentences;
}

TensorDict Curriculum::Save() const {
  TensorDict state;
  for (size_t i = 0; const Track& track : tracks_) {
    const std::string place = absl::StrCat(i++);
    state.Set("format_version", Int64Scalar(kCurriculumVersion))
        .Set({place, "counts"},
             at::tensor({track.stage, track.stale_rounds, track.episodes,
                         track.judged, track.frames, track.ended_frames},
                        at::kLong))
        .Set({place, "sum"}, at::scalar_tensor(track.sum, at::kDouble));
  }
  return state;
}

void Curriculum::Load(const TensorDict& state) {
  TORCH_CHECK(
      state["format_version"].item<int64_t>() == kCurriculumVersion,
      "the checkpoint's curriculum has a later format than this build reads");
  for (size_t i = 0; Track& track : tracks_) {
    const TensorDict own = state.GetNested(absl::StrCat(i++));
    const std::vector<int64_t> counts = ToVector<int64_t>(own["counts"]);
    track = {track.option,
             counts.at(0),
             counts.at(1),
             counts.at(2),
             own["sum"].item<double>(),
             counts.at(3),
             counts.at(4),
             counts.at(5)};
  }
}

}  // namespace tandem::internal

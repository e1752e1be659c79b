#include "tandem/trainers/config/curriculum_settings.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tandem/base/text.h"
#include "tandem/trainers/config/peek.h"

namespace tandem::internal {
namespace {

constexpr int64_t kMaxStages = 100;

bool HasKey(const Args& section, const std::string& name) {
  return !Peek(section, name, "").empty();
}

std::vector<std::string> ReadStageValues(const Args& section) {
  if (HasKey(section, "values")) return section.GetTexts("values");
  if (!HasKey(section, "from") || !HasKey(section, "to")) {
    section.Refuse(
        "values",
        "must list the option's values, unless from and to are given");
  }
  constexpr Args::Range kFinite = {.min = -1e300, .max = 1e300};
  const double from = section.Get("from", 0.0, kFinite);
  const double to = section.Get("to", 0.0, kFinite);
  std::vector<std::string> values(
      section.Get("stages", 10, {.min = 2, .max = kMaxStages}));
  for (int64_t i = 0; std::string& value : values) {
    // With fewer digits than a double has, a whole number comes out whole.
    value = absl::StrFormat(
        "%.12g", std::lerp(from, to,
                           static_cast<double>(i++) /
                               static_cast<double>(values.size() - 1)));
  }
  return values;
}

std::vector<int64_t> ReadStageFrames(const Args& section, int64_t changes) {
  std::vector<int64_t> frames =
      section.GetIntegers("frames", {}, {.min = 1, .max = 1e16});
  if (frames.size() == 1) {
    const int64_t last = frames.front();
    frames.resize(changes);
    for (int64_t i = 0; i < changes; ++i) frames[i] = last * (i + 1) / changes;
  }
  if (std::ssize(frames) != changes || !std::ranges::is_sorted(frames)) {
    section.Refuse("frames",
                   absl::StrCat("must be ", changes,
                                " rising numbers, one for each value after the "
                                "first; or one, for the last value"));
  }
  return frames;
}

void ReadStageMetric(const Args& section, int64_t changes,
                     CurriculumOption& option) {
  option.metric = section.Get("metric", "episode_return_mean");
  if (!option.metric.starts_with("info/") &&
      option.metric != "episode_return_mean" &&
      option.metric != "episode_length_mean") {
    section.Refuse(
        "metric",
        "must be episode_return_mean, episode_length_mean or info/NAME");
  }
  option.below = HasKey(section, "below");
  const char* name = option.below ? "below" : "above";
  option.thresholds = section.GetNumbers(name, {});
  if (option.thresholds.size() == 1)
    option.thresholds.resize(changes, option.thresholds.front());
  if (std::ssize(option.thresholds) != changes) {
    section.Refuse(name, absl::StrCat("must be one threshold, or ", changes,
                                      ": one for each value but the last"));
  }
  option.episodes = section.Get("episodes", option.episodes, {.min = 1});
}

CurriculumOption ReadCurriculumOption(const Args& all,
                                      const std::string& name) {
  const Args section = all.Section(name);
  CurriculumOption option;
  option.name = name;
  option.values = ReadStageValues(section);
  option.is_ramp = !HasKey(section, "values");
  const auto changes = std::ssize(option.values) - 1;
  if (changes < 1 || changes >= kMaxStages) {
    section.Refuse("values",
                   absl::StrCat("must be from 2 to ", kMaxStages, " values"));
  }
  const std::vector<std::string> rules = {"frames", "above", "below"};
  if (std::ranges::count_if(rules, std::bind_front(HasKey, section)) != 1)
    all.Refuse(name, "needs exactly one of frames, above and below");
  if (HasKey(section, "frames")) {
    option.frames = ReadStageFrames(section, changes);
  } else {
    ReadStageMetric(section, changes, option);
  }
  return option;
}

}  // namespace

std::vector<CurriculumOption> ReadCurriculum(Args config) {
  const Args all = config.Section("curriculum");
  std::vector<CurriculumOption> options;
  for (const Args::Entry& entry : all.Given()) {
    const size_t dot = entry.name.rfind('.');
    if (dot == std::string::npos) {
      all.Refuse(entry.name,
                 "must be a section, with keys such as values and frames");
    }
    const std::string name = entry.name.substr(0, dot);
    if (std::ranges::count(options, name, &CurriculumOption::name) > 0)
      continue;
    const CurriculumOption& option =
        options.emplace_back(ReadCurriculumOption(all, name));
    if (!HasKey(config, "env.args." + name)) {
      config.Set({.name = "env.args." + name,
                  .items = {option.values.back()},
                  .place = entry.place});
    }
  }
  std::ranges::sort(options, {}, &CurriculumOption::name);
  return options;
}

}  // namespace tandem::internal

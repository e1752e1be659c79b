#include "tandem/trainers/sweep/ranking.h"

#include <algorithm>
#include <set>
#include <utility>

#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/config_match.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/records/text_files.h"

namespace tandem::internal {
namespace {

using ConfigValues = std::map<std::string, std::string>;

std::string ValueIn(const ConfigValues& values, const std::string& key,
                    const std::string& fallback = "") {
  return values.contains(key) ? values.at(key) : fallback;
}

Ranking::Member MemberOf(const ComparedRun& run, const ConfigValues& config,
                         const std::string& metric) {
  Ranking::Member member;
  member.run = run;
  member.seed = ValueIn(config, "seed");
  member.frames = ParseInteger(ValueIn(config, "total_frames")).value_or(1);
  nlohmann::json summary = run.error.empty()
                               ? ReadJsonObject(SummaryOfRun(run.folder))
                               : nlohmann::json::object();
  const size_t slash = metric.find('/');
  if (!summary["eval_info"].is_object()) summary.erase("eval_info");
  const nlohmann::json score =
      slash == std::string::npos
          ? summary[metric]
          : summary["eval_info"][metric.substr(slash + 1)];
  if (score.is_number()) member.score = score.get<double>();
  if (summary["frames"].is_number()) member.frames = summary["frames"];
  for (const nlohmann::json& warning : summary["warnings"]) {
    if (warning.is_string()) member.warnings.push_back(warning);
  }
  return member;
}

// Those in which any two configs differ, and that matter.
std::vector<std::string> DifferingKeys(const std::vector<ConfigValues>& configs,
                                       std::span<const std::string> varied) {
  std::set<std::string> keys;
  for (const ConfigValues& config : configs) {
    for (const auto& [key, value] : config) {
      const bool matters =
          !IsIncidental(key) || std::ranges::count(varied, key) > 0;
      if (key != "seed" && matters && !keys.contains(key) &&
          std::ranges::any_of(configs, [&](const ConfigValues& other) {
            return ValueIn(other, key) != value;
          }))
        keys.insert(key);
    }
  }
  return {keys.begin(), keys.end()};
}

}  // namespace

Ranking Ranking::Of(std::span<const ComparedRun> runs,
                    std::span<const std::string> varied) {
  Ranking ranking;
  std::vector<const ComparedRun*> started;
  std::vector<ConfigValues> configs;
  std::set<std::pair<std::string, std::string>> criteria;
  for (const ComparedRun& run : runs) {
    const absl::StatusOr<Args> config =
        LoadStoredConfig(ConfigOfRun(run.folder), {});
    if (!config.ok() && run.error.empty()) {
      throw ArgError(Quoted(run.folder.string()) +
                     " is not the folder of a run: " +
                     std::string(config.status().message()));
    }
    if (!config.ok()) {
      ranking.unstarted.push_back(run);
      continue;
    }
    started.push_back(&run);
    const ConfigValues& values = configs.emplace_back(GivenValues(*config));
    criteria.emplace(ValueIn(values, "eval.best_by", "return"),
                     ValueIn(values, "eval.best_is", "highest"));
  }
  const bool agree = criteria.size() == 1;
  ranking.metric = agree && criteria.begin()->first != "return"
                       ? "eval_" + criteria.begin()->first
                       : "eval_return_mean";
  ranking.lowest_first = agree && criteria.begin()->second == "lowest";
  ranking.keys = DifferingKeys(configs, varied);

  for (size_t i = 0; i < configs.size(); ++i) {
    std::vector<std::string> values(ranking.keys.size());
    std::ranges::transform(
        ranking.keys, values.begin(),
        [&](const std::string& key) { return ValueIn(configs[i], key); });
    auto setting =
        std::ranges::find(ranking.settings, values, &Setting::values);
    if (setting == ranking.settings.end())
      setting = ranking.settings.insert(setting, {values});
    setting->members.push_back(
        MemberOf(*started[i], configs[i], ranking.metric));
  }
  for (Setting& setting : ranking.settings) {
    // A run that repeats another's seed is no second measurement.
    std::set<std::string> seeds;
    std::vector<double> scores;
    for (const Member& member : setting.members) {
      if (const std::optional<double> score = member.score;
          score && seeds.insert(member.seed).second)
        scores.push_back(*score);
    }
    setting.scores = SampleMean::Of(scores);
  }
  std::ranges::stable_sort(ranking.settings, {}, [&](const Setting& setting) {
    const SampleMean& scores = setting.scores;
    return scores.count == 0
               ? std::pair(true, 0.0)
               : std::pair(false,
                           ranking.lowest_first ? scores.mean : -scores.mean);
  });
  return ranking;
}

}  // namespace tandem::internal

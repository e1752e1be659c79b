#include "tandem/trainers/config/config_match.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

// One that ends with a dot stands for its whole section.
constexpr auto kMayChange = std::to_array<std::string_view>(
    {"out", "resume", "init_partial", "capture", "total_frames", "actors.",
     "learners.", "checkpoint.", "eval.", "log.", "env.worker_kind",
     "env.worker_timeout_s", "replay.device", "replay.folder",
     "env.args.python", "env.args.worker_timeout_s"});
constexpr auto kOnlyWarns = std::to_array<std::string_view>(
    {"decay_frames", "kernels", "deterministic", "precision", "env.device",
     "actors.threads", "actors.devices", "learners.count", "learners.slices",
     "learners.threads", "learners.devices", "env.python.code", "model.code",
     "agents.frozen", "algorithm_code"});

bool IsAmong(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view other) {
    return other.ends_with('.') ? name.starts_with(other) : name == other;
  });
}

std::map<std::string, std::string> Values(
    const std::vector<Args::Entry>& entries) {
  std::map<std::string, std::string> values;
  for (const Args::Entry& entry : entries) {
    if (!entry.items.empty())
      values[entry.name] = absl::StrJoin(entry.items, ", ");
  }
  return values;
}

std::string SlicesIn(const std::map<std::string, std::string>& values) {
  for (const char* name : {"learners.slices", "learners.count"}) {
    if (values.contains(name) && values.at(name) != "0") return values.at(name);
  }
  return "";
}

// A checkpoint lists every key that its run read, with or without a value, so
// one that it lacks did not exist then. But the user chooses which transforms
// there are, and an environment may take any names.
bool IsNewerThan(const Args& saved, const std::string& name) {
  if (name.starts_with("env.args.") || name.starts_with("curriculum.") ||
      (name.starts_with("env.transforms.") && name.ends_with(".id"))) {
    return false;
  }
  return std::ranges::count(saved.Given(), name, &Args::Entry::name) == 0;
}

}  // namespace

std::vector<std::string> CheckContinues(const Args& config, const Args& saved) {
  const std::map<std::string, std::string> now = Values(config.Resolved());
  const std::map<std::string, std::string> then = Values(saved.Given());
  // A key that only has its default may be newer than the checkpoint.
  std::map<std::string, std::string> names = Values(config.Given());
  names.insert(then.begin(), then.end());

  if (SlicesIn(now) == SlicesIn(then)) {
    names.erase("learners.count");
    names.erase("learners.slices");
  }

  std::vector<std::string> warnings;
  for (const auto& [name, unused] : names) {
    if (now.contains(name) == then.contains(name) &&
        (!now.contains(name) || now.at(name) == then.at(name))) {
      continue;
    }
    const auto shown = [&](const auto& values) {
      return values.contains(name) ? Quoted(values.at(name)) : "not set";
    };
    const std::string difference = absl::StrCat(
        "is ", shown(now), ", and was ", shown(then), " at the checkpoint");
    if (IsAmong(name, kOnlyWarns)) {
      warnings.push_back(absl::StrCat(name, " ", difference));
      continue;
    }
    if (IsAmong(name, kMayChange)) continue;
    if (!IsNewerThan(saved, name))
      config.Refuse(name, difference + "; a resumed run must keep it");
    warnings.push_back(absl::StrCat(name, " is ", shown(now),
                                    ", and is newer than the checkpoint"));
  }
  return warnings;
}

std::optional<std::string> EarlyDecay(const Args& config,
                                      int64_t total_frames) {
  const std::map<std::string, std::string> values = Values(config.Resolved());
  const std::string& horizon = values.at("decay_frames");
  if (ParseInteger(horizon) >= total_frames) return std::nullopt;
  std::vector<std::string> decaying;
  for (const auto& [name, value] : values) {
    if (name.ends_with("_decay") && (value == "linear" || value == "cosine"))
      decaying.push_back(name);
  }
  if (decaying.empty()) return std::nullopt;
  return absl::StrCat(absl::StrJoin(decaying, " and "),
                      " will have run out at ", horizon,
                      " frames, before the run ends, and a rate of 0 learns "
                      "nothing; resume with decay_frames=",
                      total_frames,
                      " to stretch the decay, or start a new run with "
                      "init_from set to this one");
}

std::map<std::string, std::string> GivenValues(const Args& config) {
  return Values(config.Given());
}

bool IsIncidental(std::string_view name) {
  const bool decides_score = name == "total_frames" || name == "eval.sample" ||
                             name == "eval.max_steps" ||
                             name.starts_with("eval.env_args.");
  return IsAmong(name, kMayChange) && !IsAmong(name, kOnlyWarns) &&
         !decides_score;
}

std::string CommonPart(const Args& config) {
  std::string lines;
  for (const auto& [name, value] : Values(config.Resolved())) {
    if (name == "total_frames" || name == "decay_frames" ||
        name == "learners.slices" || name == "agents.frozen" ||
        !(IsAmong(name, kMayChange) || IsAmong(name, kOnlyWarns))) {
      absl::StrAppend(&lines, Printable(name), "=", Printable(value), "\n");
    }
  }
  return lines;
}

}  // namespace tandem::internal

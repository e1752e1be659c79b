#include "tandem/trainers/config/env_job.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "tandem/base/status.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/new_defaults.h"

namespace tandem::internal {
namespace {

void CopyEntries(const Args& from, Args to) {
  for (Args::Entry& entry : from.Given()) to.Set(std::move(entry));
}

std::vector<std::string> AsOverrides(std::span<const std::string> options) {
  std::vector<std::string> overrides;
  for (const std::string& option : options) {
    const std::string text(absl::StripLeadingAsciiWhitespace(option));
    // One without a key is refused as it was typed.
    const bool whole = text.starts_with("env.args.") ||
                       text.starts_with("env.python.") ||
                       text.starts_with('=') || !absl::StrContains(text, '=');
    overrides.push_back(whole ? text : "env.args." + text);
  }
  return overrides;
}

}  // namespace

Job JobOfEnv(const std::string& id, std::span<const std::string> options,
             const Args* run) {
  Args config = {{"env.id", id}};
  if (run == nullptr) {
    AddNewDefaults(config);
  } else {
    CopyEntries(run->Section("env"), config.Section("env"));
  }
  if (config.Get("env.id", "") != id) {
    config.Set({.name = "env.id", .items = {id}});
    for (const char* name : {"env.args", "env.python.code", "env.python.dicts",
                             "env.python.typed_keys"})
      config.Erase(name);
  }
  OrThrow(ParseOverrides(AsOverrides(options), config));
  Job job = {.env_id = id,
             .env_python = config.Section("env.python"),
             .env_transforms = config.Section("env.transforms")};
  job.env_reserved_names =
      config.Get("env.reserved_names", job.env_reserved_names);
  // So that an error names an option as it was typed.
  CopyEntries(config.Section("env.args"), job.env_args);
  return job;
}

}  // namespace tandem::internal

#include "tandem/trainers/config/new_defaults.h"

#include <algorithm>
#include <string>
#include <vector>

#include "tandem/envs/python_options.h"

namespace tandem::internal {
namespace {

// Null unless it has a value.
const Args::Entry* GivenAs(const std::vector<Args::Entry>& entries,
                           const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Args::Entry::name);
  return found == entries.end() || found->items.empty() ? nullptr : &*found;
}

}  // namespace

bool NamesPythonEnv(const Args& config) {
  const std::vector<Args::Entry> given = config.Given();
  const Args::Entry* id = GivenAs(given, "env.id");
  return id != nullptr && IsPythonEnv(id->items.front());
}

void AddNewDefaults(Args config) {
  const auto add = [&](const std::string& name, const std::string& value) {
    if (GivenAs(config.Given(), name) == nullptr)
      config.Set({.name = name, .items = {value}, .place = kNewDefault});
  };
  add("env.entries_by_name", "false");
  if (NamesPythonEnv(config)) add("env.python.action_mask", "auto");
}

void KeepSavedDefaults(Args config, const Args& saved) {
  const std::vector<Args::Entry> then = saved.Given();
  for (const Args::Entry& entry : config.Given()) {
    if (entry.place != kNewDefault) continue;
    config.Erase(entry.name);
    if (const Args::Entry* kept = GivenAs(then, entry.name)) config.Set(*kept);
  }
}

}  // namespace tandem::internal

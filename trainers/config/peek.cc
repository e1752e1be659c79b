#include "tandem/trainers/config/peek.h"

#include <algorithm>
#include <string>
#include <vector>

#include "tandem/envs/core/python_options.h"

namespace tandem::internal {

const Args::Entry* GivenAs(const std::vector<Args::Entry>& entries,
                           const std::string& name) {
  const auto found = std::ranges::find(entries, name, &Args::Entry::name);
  return found == entries.end() || found->items.empty() ? nullptr : &*found;
}

std::string Peek(const Args& config, const std::string& name,
                 const std::string& fallback) {
  const std::vector<Args::Entry> given = config.Given();
  const Args::Entry* entry = GivenAs(given, name);
  return entry == nullptr ? fallback : entry->items.front();
}

bool NamesPythonEnv(const Args& config) {
  return IsPythonEnv(Peek(config, "env.id", ""));
}

}  // namespace tandem::internal

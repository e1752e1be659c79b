#include "tandem/envs/core/warnings.h"

#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

struct Warnings {
  std::mutex mutex;  // Guards the rest.
  std::set<std::string> seen;
  bool keeps = false;
  std::vector<std::string> kept;
};

Warnings& AllWarnings() {
  static auto* const warnings = new Warnings();
  return *warnings;
}

}  // namespace

void WarnOnce(std::string_view warning) {
  Warnings& all = AllWarnings();
  const std::scoped_lock lock(all.mutex);
  if (!all.seen.emplace(warning).second) return;
  if (all.keeps) {
    all.kept.emplace_back(warning);
  } else {
    std::fprintf(stderr, "tandem: warning: %s\n", Printable(warning).c_str());
  }
}

void KeepWarnings() {
  const std::scoped_lock lock(AllWarnings().mutex);
  AllWarnings().keeps = true;
}

std::vector<std::string> TakeWarnings() {
  const std::scoped_lock lock(AllWarnings().mutex);
  return std::exchange(AllWarnings().kept, {});
}

}  // namespace tandem::internal

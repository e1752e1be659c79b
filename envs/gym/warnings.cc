#include "tandem/envs/gym/warnings.h"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

std::atomic<bool> skips_setup_warnings = false;

}  // namespace

void WarnOnce(std::string_view env_id, std::string_view warning,
              bool of_setup) {
  if (of_setup && skips_setup_warnings) return;
  static std::mutex mutex;
  static auto* const printed = new std::set<std::string>();  // Guarded by it.
  const std::string line = absl::StrCat("tandem: warning: ", Printable(env_id),
                                        ": ", Printable(warning), "\n");
  const std::scoped_lock lock(mutex);
  if (printed->insert(line).second) std::fputs(line.c_str(), stderr);
}

void SkipSetupWarnings() { skips_setup_warnings = true; }

}  // namespace tandem::internal

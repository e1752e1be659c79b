#include "tandem/cli/run_config.h"

#include <span>
#include <string>

#include "tandem/base/status.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/new_defaults.h"
#include "tandem/trainers/records/run_folder.h"

namespace tandem::internal {

Args LoadRunConfig(const std::string& path,
                   std::span<const std::string> overrides) {
  const bool stored = IsConfigOfRun(path);
  Args config =
      OrThrow((stored ? LoadStoredConfig : LoadConfig)(path, overrides));
  if (!stored || !OrThrow(ParseOverrides(overrides)).Get("env.id", "").empty())
    AddNewDefaults(config);
  return config;
}

}  // namespace tandem::internal

// Configs as YAML. A file may have 1 MiB, 16 levels and 10,000 keys and list
// items.

#ifndef TANDEM_TRAINERS_CONFIG_CONFIG_FILE_H_
#define TANDEM_TRAINERS_CONFIG_CONFIG_FILE_H_

#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "tandem/base/args.h"
#include "tandem/base/paths.h"

namespace tandem::internal {

// Reads a file, then overrides of the form a.b=value. Every error is
// InvalidArgument, and names the place. Whether the keys mean anything is for
// those who read the result to say.
absl::StatusOr<Args> LoadConfig(const std::string& path,
                                std::span<const std::string> overrides);

// For a config that a run has written. Release 1.0.0 wrote a list of maps as a
// map with the keys 0, 1 and so on, so here such keys mean a list.
absl::StatusOr<Args> LoadStoredConfig(const std::string& path,
                                      std::span<const std::string> overrides);

// The overrides alone, or applied to `config`, which is returned.
absl::StatusOr<Args> ParseOverrides(std::span<const std::string> overrides,
                                    const Args& config = {});

// Sets the entries of a YAML map in `config`, as overrides would. Errors and
// entries have `source` for their place.
absl::Status ApplyYaml(const std::string& text, const std::string& source,
                       Args config);

// YAML from which LoadConfig gets the same entries.
std::string ToYaml(std::span<const Args::Entry> entries);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_CONFIG_FILE_H_

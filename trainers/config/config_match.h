// Which keys of a config decide a run's result. These take configs that have
// been read in full.
#ifndef TANDEM_TRAINERS_CONFIG_CONFIG_MATCH_H_
#define TANDEM_TRAINERS_CONFIG_CONFIG_MATCH_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/base/args.h"

namespace tandem::internal {

// Throws ArgError if `config` would not continue the run that had `saved`.
// Returns a sentence for each difference that changes the result, but lets the
// run go on soundly.
std::vector<std::string> CheckContinues(const Args& config, const Args& saved);

// A sentence, if a value decays to nothing before the run ends.
std::optional<std::string> EarlyDecay(const Args& config, int64_t total_frames);

// By name, with the items of a list joined, and without those that are empty.
std::map<std::string, std::string> GivenValues(const Args& config);

// Whether the key says only how or where a run is carried out or recorded.
bool IsIncidental(std::string_view name);

// The part that all of a run's learners must have alike, a line for each key.
std::string CommonPart(const Args& config);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_CONFIG_MATCH_H_

#ifndef TANDEM_TRAINERS_SWEEP_SEARCH_SPACE_H_
#define TANDEM_TRAINERS_SWEEP_SEARCH_SPACE_H_

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tandem::internal {

inline constexpr int64_t kMaxSweepRuns = 10'000;

// For each varied key in turn, one run's value, as an override would have it.
using SweepValues = std::vector<std::pair<std::string, std::string>>;

// Each of `varied` is KEY=A,B,C, where a value may be a list in brackets or a
// range of integers such as 1..5; or KEY=uniform(LOW,HIGH) or
// KEY=log(LOW,HIGH).
//
// With `samples` 0 this is every combination. Otherwise it is so many draws,
// each with every value of "seed". More samples start with the same ones.
// Throws ArgError.
std::vector<SweepValues> ChoicesOf(std::span<const std::string> varied,
                                   int64_t samples);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_SEARCH_SPACE_H_

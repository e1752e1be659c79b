#ifndef TANDEM_TRAINERS_SWEEP_COMPARISON_PAGE_H_
#define TANDEM_TRAINERS_SWEEP_COMPARISON_PAGE_H_

#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "tandem/trainers/sweep/ranking.h"

namespace tandem::internal {

// Writes a page without scripts: the ranking, and the settings' curves with
// bands over their seeds. All text of the runs stays text.
absl::Status WriteComparison(const Ranking& ranking,
                             const std::filesystem::path& file,
                             bool is_live = false);

// Such as "optimizer.lr=0.001, ppo.epochs=4".
std::string LabelOf(const Ranking& ranking, const Ranking::Setting& setting);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_COMPARISON_PAGE_H_

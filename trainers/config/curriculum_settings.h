#ifndef TANDEM_TRAINERS_CONFIG_CURRICULUM_SETTINGS_H_
#define TANDEM_TRAINERS_CONFIG_CURRICULUM_SETTINGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tandem/base/args.h"

namespace tandem::internal {

// One option of the environment that changes as a run goes on.
struct CurriculumOption {
  // Within env.args.
  std::string name;
  // One for each stage.
  std::vector<std::string> values;
  // Whether they are evenly spaced numbers, and were not listed.
  bool is_ramp = false;
  // At which each stage but the first begins; or empty, and a metric decides.
  std::vector<int64_t> frames;
  std::string metric;
  // One for each stage but the last.
  std::vector<double> thresholds;
  bool below = false;
  // How many the metric's mean must have.
  int64_t episodes = 100;
};

// The section "curriculum". An option that env.args lacks gets its last value
// there, for evaluations and exports. Throws ArgError.
std::vector<CurriculumOption> ReadCurriculum(Args config);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_CONFIG_CURRICULUM_SETTINGS_H_

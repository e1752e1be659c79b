#ifndef TANDEM_ENVS_CORE_PYTHON_OPTIONS_H_
#define TANDEM_ENVS_CORE_PYTHON_OPTIONS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/base/args.h"

namespace tandem::internal {

inline constexpr std::string_view kGymPrefix = "gym:";
inline constexpr std::string_view kVectorPrefix = "gymvec:";
inline constexpr std::string_view kPettingZooPrefix = "pettingzoo:";

inline bool IsPythonEnv(std::string_view id) {
  return id.starts_with(kGymPrefix) || id.starts_with(kVectorPrefix) ||
         id.starts_with(kPettingZooPrefix);
}

// The section env.python, which docs/gymnasium.md describes. The defaults are
// what release 1.0.0 did.
struct PythonOptions {
  std::string action_mask = "none";
  bool split_vector = false;
  std::vector<std::string> dicts;
  std::vector<std::string> typed_keys;
  std::string code;
  // Whether a PettingZoo environment shows any global state.
  bool state = true;
  // A file for a video of the first episode, and the most steps to show.
  std::string video;
  int64_t video_steps = 0;
};

// The keys of those two, which are not for configs.
inline constexpr const char* kVideoOption = "(video)";
inline constexpr const char* kVideoStepsOption = "(video steps)";

// Only those that are given count as read, and so appear in a run's config.
// Throws ArgError for any other key.
PythonOptions ReadPythonOptions(const Args& args);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_PYTHON_OPTIONS_H_

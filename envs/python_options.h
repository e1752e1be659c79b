#ifndef TANDEM_ENVS_PYTHON_OPTIONS_H_
#define TANDEM_ENVS_PYTHON_OPTIONS_H_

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
};

// Only those that are given count as read, and so appear in a run's config.
// Throws ArgError for any other key.
PythonOptions ReadPythonOptions(const Args& args);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_PYTHON_OPTIONS_H_

#ifndef TANDEM_ENVS_GYM_GYM_ENV_H_
#define TANDEM_ENVS_GYM_GYM_ENV_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "tandem/base/args.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/envs/env.h"

namespace tandem::internal {

// A batch in one Python process: of `gymnasium.make(ID, **args)` for the id
// "gym:ID", or `gymnasium.make_vec` for "gymvec:ID"; or of PettingZoo's for
// "pettingzoo:ID". docs/gymnasium.md has the options, and how spaces become
// specs.
std::unique_ptr<Env> MakeGymEnv(std::string_view id, const Args& args,
                                const PythonOptions& python, int64_t batch,
                                at::Device device);

// PythonBatch::spaces of such an environment. Empty for any other.
std::string SpacesOf(const Env& env);
// One agent's part of those.
std::string SpacesOfAgent(const std::string& spaces, const std::string& agent);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_GYM_ENV_H_

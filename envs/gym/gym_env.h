#ifndef TANDEM_ENVS_GYM_GYM_ENV_H_
#define TANDEM_ENVS_GYM_GYM_ENV_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "tandem/base/args.h"
#include "tandem/envs/env.h"

namespace tandem::internal {

// An id with this prefix names a Gymnasium environment.
inline constexpr std::string_view kGymPrefix = "gym:";

// A batch of `gymnasium.make(ID, **args)` in one Python process, for the id
// "gym:ID". docs/gymnasium.md has the options, and how spaces become specs.
std::unique_ptr<Env> MakeGymEnv(std::string_view id, const Args& args,
                                int64_t batch, at::Device device);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_GYM_ENV_H_

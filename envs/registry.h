// MakeEnv builds an environment by id, and TANDEM_REGISTER_ENV adds an id, so
// that a config can name the environment and an actor can build it.
//
//   auto env = MakeEnv("CartPole-v1", {.batch = 16});

#ifndef TANDEM_ENVS_REGISTRY_H_
#define TANDEM_ENVS_REGISTRY_H_

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/at_startup.h"
#include "tandem/envs/env.h"
#include "tandem/envs/plain_agents.h"
#include "tandem/envs/plain_env.h"

namespace tandem {

// It must read every option that it supports from `args`, since an unread
// option is an error.
using EnvFactory = std::function<std::unique_ptr<Env>(
    const Args& args, int64_t batch, at::Device device)>;

// With the id of a built-in environment, yours replaces it.
void RegisterEnv(std::string_view id, EnvFactory factory);

// `Type` is a plain environment (plain_env.h or plain_agents.h), or an Env
// constructed from (args, batch, device).
template <typename Type>
void RegisterEnv(std::string_view id) {
  RegisterEnv(id,
              [](const Args& args, int64_t batch,
                 at::Device device) -> std::unique_ptr<Env> {
                if constexpr (std::derived_from<Type, Env>) {
                  return std::make_unique<Type>(args, batch, device);
                } else if constexpr (requires(const Type& game) {
                                       game.Specs(0);
                                       game.Agents();
                                     }) {
                  return internal::TypedGame<Type>::MakeBatch(args, batch,
                                                              device);
                } else {
                  return std::make_unique<PlainEnv<Type>>(args, batch, device);
                }
              });
}

// In alphabetical order.
std::vector<std::string> EnvIds();

struct EnvOptions {
  int64_t batch = 1;
  Args args;
  at::Device device = at::kCPU;
  // The config section env.python. Here its action_mask defaults to "none".
  Args python;
};

// `id` is a registered id, "gym:ID", "gymvec:ID" or "pettingzoo:ID". Throws
// ArgError for an unknown id or option, or a bad value.
std::unique_ptr<Env> MakeEnv(std::string_view id,
                             const EnvOptions& options = {});

}  // namespace tandem

// Registers a type before `main`. A cc_library that holds this needs
// `alwayslink = True`.
#define TANDEM_REGISTER_ENV(id, ...) \
  TANDEM_INTERNAL_AT_STARTUP(::tandem::RegisterEnv<__VA_ARGS__>(id))

#endif  // TANDEM_ENVS_REGISTRY_H_

// Transforms by id, so that a config can list them and an actor can build them.

#ifndef TANDEM_ENVS_TRANSFORMS_TRANSFORM_REGISTRY_H_
#define TANDEM_ENVS_TRANSFORMS_TRANSFORM_REGISTRY_H_

#include <cstdint>
#include <functional>
#include <string_view>

#include "tandem/base/args.h"
#include "tandem/base/at_startup.h"
#include "tandem/modules/transform.h"

namespace tandem {

// It must read every option that it supports from `args`, since an unread
// option is an error.
using TransformFactory = std::function<TransformPtr(const Args& args)>;

void RegisterTransform(std::string_view id, TransformFactory factory);

// Composes what a config's env.transforms lists: the sections "0", "1" and so
// on, each with an "id" and that transform's options. Unless there are none,
// the environment's own reward is first copied to "env_reward". Throws
// ArgError.
TransformPtr MakeTransforms(const Args& list);

// Registers a factory before `main`. A cc_library that holds this needs
// `alwayslink = True`.
#define TANDEM_REGISTER_TRANSFORM(id, ...) \
  TANDEM_INTERNAL_AT_STARTUP(::tandem::RegisterTransform(id, __VA_ARGS__))

namespace internal {

// In alphabetical order.
std::vector<std::string> TransformIds();

// How many transforms the list names.
int64_t CountTransforms(const Args& list);

// Such as cpu or cuda:1.
at::Device ReadDevice(const Args& args, std::string_view name,
                      std::string_view fallback);

}  // namespace internal
}  // namespace tandem

#endif  // TANDEM_ENVS_TRANSFORMS_TRANSFORM_REGISTRY_H_

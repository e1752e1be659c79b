// Vmap: vectorises a function over a batch dim, as torch.func.vmap does.

#ifndef TANDEM_MODULES_FUNC_VMAP_H_
#define TANDEM_MODULES_FUNC_VMAP_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/modules/func/randomness.h"
#include "tandem/modules/func/tree.h"

namespace tandem {

// A dim to map over, or kUnmapped. For a TensorDict it is a batch dim.
using MappedDim = std::optional<int64_t>;
inline constexpr MappedDim kUnmapped;

struct VmapOptions {
  // One dim for all arguments, or one for each. An argument with kUnmapped is
  // passed whole.
  std::vector<MappedDim> in_dims = {0};
  // Where the mapped dim goes: one dim for the whole result, or one for each of
  // its parts. A part with kUnmapped must not depend on a mapped argument.
  std::vector<MappedDim> out_dims = {0};
  Randomness randomness = Randomness::kError;
};

namespace internal {
Tree CallVmap(c10::function_ref<Tree(const Trees&)> function,
              const Trees& arguments, const VmapOptions& options);
}  // namespace internal

// Returns a function that is equivalent to calling `function` on each slice of
// its arguments and stacking the results. It calls `function`, and each
// operator in it, only once.
//
//   Vmap([](at::Tensor a, at::Tensor b) { return a.dot(b); })(rows, rows)
template <typename Function>
auto Vmap(Function function, VmapOptions options = {}) {
  return [held = internal::Held<Function>{std::move(function)},
          options = std::move(options)]<typename... Arguments>(
             const Arguments&... arguments) {
    return internal::Unpack<internal::ResultOf<Function, Arguments...>>(
        internal::CallVmap(
            [&](const internal::Trees& slices) {
              return internal::Pack(
                  internal::CallUnpacked<Arguments...>(held.function, slices));
            },
            {internal::Pack(arguments)...}, options));
  };
}

}  // namespace tandem

#endif  // TANDEM_MODULES_FUNC_VMAP_H_

// The small modules that the built-in models are put together from.

#ifndef TANDEM_MODULES_MODELS_LAYERS_H_
#define TANDEM_MODULES_MODELS_LAYERS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/module.h"

namespace tandem::internal {

// A Sequential whose tensors are under these names. Null modules are left out.
using NamedParts = std::vector<std::pair<std::string, ModulePtr>>;
ModulePtr Named(NamedParts parts);

// A module without tensors. `function` gets the inputs in order.
ModulePtr FunctionLayer(
    std::string name, std::vector<Key> in_keys, std::vector<Key> out_keys,
    std::function<std::vector<at::Tensor>(const std::vector<at::Tensor>&)>
        function,
    plan::Hook hook);

// Joins entries along their last dim.
ModulePtr Concatenate(const std::vector<Key>& parts, const Key& all);

// Some of the last dim. Without `differentiable`, no gradient flows back.
ModulePtr Slice(const Key& all, int64_t first, int64_t count, const Key& part,
                bool differentiable = true);

// These three turn an entry of this shape into a float32 vector.

// (x - subtracted) / divisor, with a number for each element in any list that
// is not empty.
ModulePtr Numbers(const Key& in_key, at::IntArrayRef shape, const Key& out_key,
                  std::vector<double> subtracted = {},
                  std::vector<double> divisor = {});
ModulePtr OneHots(const Key& in_key, at::IntArrayRef shape, int64_t categories,
                  const Key& out_key);
// The parameter is "weight", [categories, size], which all elements share.
ModulePtr Embeddings(const Key& in_key, at::IntArrayRef shape,
                     int64_t categories, int64_t size, const Key& out_key);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_MODELS_LAYERS_H_

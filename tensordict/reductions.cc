#include "tandem/tensordict/reductions.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using internal::Level;
using Reducer = c10::function_ref<at::Tensor(const at::Tensor&, int64_t)>;

// Reduces all dims from `kept` on, so that nested containers lose their own
// batch dims too.
TensorDict ReduceFrom(const TensorDict& data, int64_t kept, Reducer function) {
  if (data.is_lazy() && data.stack_dim() < kept) {
    return internal::MapMembers(data, data.stack_dim(),
                                [&](const TensorDict& member, int64_t) {
                                  return ReduceFrom(member, kept - 1, function);
                                });
  }
  TensorDict result(data.batch_size().slice(0, kept), data.device());
  std::vector<std::string> names = data.names();
  names.resize(kept);
  Level::Of(result).SetNames(std::move(names));
  for (const auto& [name, value] : data.Entries()) {
    if (value.nested() != nullptr)
      result.Set(name, ReduceFrom(*value.nested(), kept, function));
    if (value.tensor() != nullptr) {
      result.Set(name,
                 function(value.tensor()->unsqueeze(-1).flatten(kept), kept));
    }
  }
  return result;
}

TensorDict ReduceAlong(const TensorDict& data, int64_t dim, bool keep_dim,
                       Reducer function) {
  if (data.is_lazy() && data.stack_dim() != dim) {
    const bool before = dim < data.stack_dim();
    return internal::MapMembers(
        data, data.stack_dim() - (before && !keep_dim ? 1 : 0),
        [&](const TensorDict& member, int64_t) {
          return ReduceAlong(member, before ? dim : dim - 1, keep_dim,
                             function);
        });
  }
  c10::DimVector size(data.batch_size());
  std::vector<std::string> names = data.names();
  size[dim] = 1;
  if (!keep_dim) {
    size.erase(size.begin() + dim);
    names.erase(names.begin() + dim);
  }
  TensorDict result(size, data.device());
  Level::Of(result).SetNames(std::move(names));
  for (const auto& [name, value] : data.Entries()) {
    if (value.nested() != nullptr)
      result.Set(name, ReduceAlong(*value.nested(), dim, keep_dim, function));
    if (value.tensor() == nullptr) continue;
    const at::Tensor reduced = function(*value.tensor(), dim);
    result.Set(name, keep_dim ? reduced.unsqueeze(dim) : reduced);
  }
  return result;
}

at::Tensor Inexact(const at::Tensor& tensor) {
  return tensor.is_floating_point() || tensor.is_complex()
             ? tensor
             : tensor.to(at::kFloat);
}

}  // namespace

Over Over::Features() {
  Over over;
  over.features_ = true;
  return over;
}

TensorDict Reduce(const TensorDict& data, const Over& over, Reducer function) {
  if (!over.dim_)
    return ReduceFrom(data, over.features_ ? data.batch_dims() : 0, function);
  return ReduceAlong(data, internal::WrapDim(*over.dim_, data.batch_dims()),
                     over.keep_dim_, function);
}

TensorDict Sum(const TensorDict& data, const Over& over) {
  return Reduce(data, over,
                [](const at::Tensor& x, int64_t dim) { return x.sum(dim); });
}

TensorDict Prod(const TensorDict& data, const Over& over) {
  return Reduce(data, over,
                [](const at::Tensor& x, int64_t dim) { return x.prod(dim); });
}

TensorDict Min(const TensorDict& data, const Over& over) {
  return Reduce(data, over,
                [](const at::Tensor& x, int64_t dim) { return x.amin(dim); });
}

TensorDict Max(const TensorDict& data, const Over& over) {
  return Reduce(data, over,
                [](const at::Tensor& x, int64_t dim) { return x.amax(dim); });
}

TensorDict Mean(const TensorDict& data, const Over& over) {
  return Reduce(data, over, [](const at::Tensor& x, int64_t dim) {
    return Inexact(x).mean(dim);
  });
}

TensorDict Var(const TensorDict& data, const Over& over) {
  return Reduce(data, over, [](const at::Tensor& x, int64_t dim) {
    return Inexact(x).var(at::IntArrayRef(dim), /*unbiased=*/true);
  });
}

TensorDict Std(const TensorDict& data, const Over& over) {
  return Reduce(data, over, [](const at::Tensor& x, int64_t dim) {
    return Inexact(x).std(at::IntArrayRef(dim), /*unbiased=*/true);
  });
}

TensorDict All(const TensorDict& data, const Over& over) {
  return Reduce(data, over, [](const at::Tensor& x, int64_t dim) {
    return x.to(at::kBool).all(dim);
  });
}

TensorDict Any(const TensorDict& data, const Over& over) {
  return Reduce(data, over, [](const at::Tensor& x, int64_t dim) {
    return x.to(at::kBool).any(dim);
  });
}

bool All(const TensorDict& data) {
  return std::ranges::all_of(
      internal::StoredTensors(data),
      [](const at::Tensor& x) { return x.all().item<bool>(); });
}

bool Any(const TensorDict& data) {
  return std::ranges::any_of(
      internal::StoredTensors(data),
      [](const at::Tensor& x) { return x.any().item<bool>(); });
}

at::Tensor AllElements(const TensorDict& data) {
  std::vector<at::Tensor> tensors = internal::StoredTensors(data);
  for (at::Tensor& tensor : tensors) tensor = tensor.flatten();
  return tensors.empty() ? at::empty({0}) : at::cat(tensors);
}

}  // namespace tandem

#include "tandem/modules/func/vmap.h"

#include <c10/core/WrapDimMinimal.h>
#include <c10/util/FunctionRef.h>

#include <optional>
#include <utility>
#include <vector>

#include "tandem/modules/func/layer.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

MappedDim DimOf(const std::vector<MappedDim>& dims, size_t i) {
  return dims[dims.size() == 1 ? 0 : i];
}

// Calls `visit` with the shape of each tensor, and the batch size of each
// container.
void ForEachShape(const Tree& tree,
                  c10::function_ref<void(at::IntArrayRef, const char*)> visit) {
  if (const Trees* branches = tree.branches()) {
    for (const Tree& branch : *branches) ForEachShape(branch, visit);
  } else if (const TensorDict* data = tree.container()) {
    visit(data->batch_size(), "batch size");
  } else if (tree.tensor()->defined()) {
    visit(tree.tensor()->sizes(), "shape");
  }
}

int64_t CountMembers(const Trees& arguments,
                     const std::vector<MappedDim>& dims) {
  TORCH_CHECK(dims.size() == 1 || dims.size() == arguments.size(), "Vmap has ",
              dims.size(), " in_dims, but got ", arguments.size(),
              " arguments");
  std::optional<int64_t> members;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const MappedDim mapped = DimOf(dims, i);
    if (!mapped) continue;
    ForEachShape(arguments[i], [&, dim = *mapped](at::IntArrayRef shape,
                                                  const char* name) {
      TORCH_CHECK(dim >= -std::ssize(shape) && dim < std::ssize(shape),
                  "Vmap cannot map over dim ", dim, " of argument ", i,
                  ", whose ", name, " is ", shape);
      const int64_t size = shape[c10::maybe_wrap_dim(dim, std::ssize(shape))];
      TORCH_CHECK(members.value_or(size) == size,
                  "Vmap needs mapped dims of one size, but argument ", i,
                  " has ", size, " where an earlier one has ",
                  members.value_or(size));
      members = size;
    });
  }
  TORCH_CHECK(members.has_value(),
              "Vmap needs at least one argument to map over");
  return members.value_or(0);
}

template <typename Function>
Tree MapBranches(const Trees& branches, Function function) {
  Trees mapped;
  mapped.reserve(branches.size());
  for (const Tree& branch : branches)
    mapped.push_back(function(branch, mapped.size()));
  return {std::move(mapped)};
}

Tree Slice(const Tree& tree, int64_t dim, int64_t level) {
  if (const Trees* branches = tree.branches()) {
    return MapBranches(*branches, [&](const Tree& branch, size_t /*i*/) {
      return Slice(branch, dim, level);
    });
  }
  const TensorDict* data = tree.container();
  if (data == nullptr) {
    return MapLeaves(tree, [&](const at::Tensor& tensor) {
      return HideDim(tensor, c10::maybe_wrap_dim(dim, tensor.dim()), level);
    });
  }
  dim = c10::maybe_wrap_dim(dim, data->batch_dims());
  const c10::DimVector size = Without(data->batch_size(), dim);
  const c10::DimVector origins = Without(Ascending(data->batch_dims()), dim);
  return {ChangeBatch(*data, {.dims = data->batch_dims(),
                              .size = size,
                              .function =
                                  [&](const at::Tensor& tensor) {
                                    return HideDim(tensor, dim, level);
                                  },
                              .origins = origins,
                              .only_moves = false})};
}

// Undoes Slice for the results of one call.
class Stacker {
 public:
  Stacker(int64_t members, int64_t level) : members_(members), level_(level) {}

  Tree Stack(const Tree& tree, MappedDim mapped) const {
    if (!mapped) {
      return MapLeaves(
          tree, [&](const at::Tensor& tensor) { return Shared(tensor); });
    }
    if (const Trees* branches = tree.branches()) {
      return MapBranches(*branches, [&](const Tree& branch, size_t /*i*/) {
        return Stack(branch, mapped);
      });
    }
    const TensorDict* data = tree.container();
    if (data == nullptr) {
      return MapLeaves(tree, [&, dim = *mapped](const at::Tensor& tensor) {
        return Stacked(tensor, Place(dim, tensor.sizes(), "shape"));
      });
    }
    const int64_t dim = Place(*mapped, data->batch_size(), "batch size");
    std::vector<int64_t> size = data->batch_size().vec();
    c10::DimVector origins = Ascending(data->batch_dims());
    size.insert(size.begin() + dim, members_);
    origins.insert(origins.begin() + dim, -1);
    return {ChangeBatch(*data, {.dims = data->batch_dims(),
                                .size = size,
                                .function =
                                    [&](const at::Tensor& tensor) {
                                      return Stacked(tensor, dim);
                                    },
                                .origins = origins,
                                .only_moves = false})};
  }

 private:
  static int64_t Place(int64_t dim, at::IntArrayRef shape, const char* name) {
    const int64_t places = std::ssize(shape) + 1;
    TORCH_CHECK(dim >= -places && dim < places,
                "Vmap cannot make the members dim ", dim, " of a result whose ",
                name, " is ", shape);
    return c10::maybe_wrap_dim(dim, places);
  }

  at::Tensor Shared(const at::Tensor& tensor) const {
    const Revealed revealed = RevealDim(tensor, level_);
    TORCH_CHECK(!revealed.dim,
                "a result of Vmap cannot be shared, since it depends on a "
                "mapped argument");
    return revealed.tensor;
  }

  at::Tensor Stacked(const at::Tensor& tensor, int64_t dim) const {
    const Revealed revealed = RevealDim(tensor, level_);
    if (revealed.dim) {
      return *revealed.dim == dim ? revealed.tensor
                                  : revealed.tensor.movedim(*revealed.dim, dim);
    }
    std::vector<int64_t> shape = revealed.tensor.sizes().vec();
    shape.insert(shape.begin() + dim, members_);
    return revealed.tensor.unsqueeze(dim).expand(shape);
  }

  int64_t members_;
  int64_t level_;
};

}  // namespace

Tree CallVmap(c10::function_ref<Tree(const Trees&)> function,
              const Trees& arguments, const VmapOptions& options) {
  const int64_t members = CountMembers(arguments, options.in_dims);
  int64_t level = 0;
  Tree result;
  {
    const TransformLayer layer =
        TransformLayer::Vmap(members, options.randomness);
    level = layer.level();
    // A shared container is copied too, so that the function can set entries in
    // it.
    const Tree slices =
        MapBranches(arguments, [&](const Tree& argument, size_t i) {
          const MappedDim dim = DimOf(options.in_dims, i);
          return dim ? Slice(argument, *dim, level)
                     : MapLeaves(argument, [](const at::Tensor& tensor) {
                         return tensor;
                       });
        });
    result = function(*slices.branches());
  }

  const Stacker stacker(members, level);
  const std::vector<MappedDim>& dims = options.out_dims;
  if (dims.size() == 1) return stacker.Stack(result, dims.front());
  const size_t parts =
      result.branches() == nullptr ? 1 : result.branches()->size();
  TORCH_CHECK(dims.size() == parts, "Vmap has ", dims.size(),
              " out_dims, but the function returned ", parts, " results");
  return MapBranches(*result.branches(), [&](const Tree& part, size_t i) {
    return stacker.Stack(part, dims[i]);
  });
}

}  // namespace tandem::internal

#include "tandem/tensordict/join.h"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/core/overwrite.h"
#include "tandem/tensordict/core/selection.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/core/zip.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem {
namespace {

using internal::Each;
using internal::Level;
using internal::Path;
using Value = TensorDict::Value;

// Stacks or concatenates, level by level.
class Joiner {
 public:
  Joiner(bool stack, const std::vector<TensorDict>& parts, int64_t dim)
      : stack_(stack), failure_(stack ? "cannot stack" : "cannot concatenate") {
    TORCH_CHECK(!parts.empty(), failure_, " an empty list");
    dim_ = internal::WrapDim(dim, parts.front().batch_dims() + (stack ? 1 : 0));
  }

  TensorDict Join(const std::vector<TensorDict>& parts,
                  const Path* outer) const {
    const TensorDict& first = parts.front();
    const bool one_device =
        std::ranges::all_of(parts, [&](const TensorDict& part) {
          return part.device() == first.device();
        });
    TensorDict result(JoinedSize(parts, &TensorDict::batch_size, outer),
                      one_device ? first.device() : std::nullopt);
    if (const auto lazy = std::ranges::find_if(parts, &TensorDict::is_lazy);
        lazy != parts.end()) {
      return JoinLazily(parts, *lazy, outer);
    }

    std::vector<std::string> names = Level::Of(first).names;
    if (stack_ && !names.empty()) names.emplace(names.begin() + dim_);
    Level::Of(result).SetNames(std::move(names));
    internal::CheckNoExtraKeys(parts, outer, failure_);
    std::vector<Value> values;
    values.reserve(parts.size());
    for (const auto& [name, value] : Level::Of(first).entries) {
      const Path path = Path::Of(outer, name);
      internal::Pair(parts, path, failure_, values);
      Level::Of(result).Append(path, JoinEntry(values, path));
    }
    return result;
  }

  void JoinInto(const TensorDict& out,
                const std::vector<TensorDict>& parts) const {
    const c10::DimVector size =
        JoinedSize(parts, &TensorDict::batch_size, nullptr);
    TORCH_CHECK(out.batch_size() == at::IntArrayRef(size), failure_,
                " into the batch size ", out.batch_size(), ": the result has ",
                at::IntArrayRef(size));
    // A key that some part lacked would leave stale rows.
    const std::set<Key> keys = internal::AllKeys(parts.front());
    for (size_t i = 1; i < parts.size(); ++i) {
      TORCH_CHECK(internal::AllKeys(parts[i]) == keys, failure_,
                  ": parts 0 and ", i, " have different keys");
    }
    internal::Overwrite writes;
    std::vector<at::indexing::TensorIndex> index(dim_ + 1,
                                                 at::indexing::Slice());
    int64_t start = 0;
    for (const TensorDict& part : parts) {
      const int64_t stop = start + (stack_ ? 1 : part.batch_size()[dim_]);
      index.back() = stack_ ? at::indexing::TensorIndex(start)
                            : at::indexing::Slice(start, stop);
      writes.Into(out, std::make_shared<internal::Selection>(size, index), part,
                  /*create=*/false);
      start = stop;
    }
    writes.Commit();
  }

 private:
  TensorDict JoinLazily(const std::vector<TensorDict>& parts,
                        const TensorDict& model, const Path* outer) const {
    const int64_t along = model.stack_dim();
    if (!stack_ && along == dim_) {
      std::vector<TensorDict> members;
      for (const TensorDict& part : parts) {
        for (int64_t i = 0; i < part.batch_size()[along]; ++i)
          members.push_back(internal::SelectAlong(part, along, i).Clone());
      }
      return internal::Restack(model, std::move(members), along);
    }
    Joiner inner = *this;
    if (dim_ > along) --inner.dim_;
    return internal::MapMembers(
        model, stack_ && dim_ <= along ? along + 1 : along,
        [&](const TensorDict& /*member*/, int64_t i) {
          std::vector<TensorDict> slices;
          slices.reserve(parts.size());
          for (const TensorDict& part : parts)
            slices.push_back(internal::SelectAlong(part, along, i));
          return inner.Join(slices, outer);
        });
  }

  Value JoinEntry(const std::vector<Value>& values, const Path& path) const {
    if (values.front().nested() != nullptr)
      return Join(Each(values, &Value::nested), &path);
    const c10::DimVector shape = JoinedSize(values, &Value::shape, &path);
    const auto join = [this](at::TensorList tensors) {
      return stack_ ? at::stack(tensors, dim_) : at::cat(tensors, dim_);
    };
    if (values.front().non_tensor() != nullptr)
      return internal::Combine(Each(values, &Value::non_tensor), join);

    const at::Tensor& first = *values.front().tensor();
    bool by_memcpy = dim_ == 0 && internal::DispatchIsPlain();
    for (size_t i = 0; i < values.size(); ++i) {
      const at::Tensor& tensor = *values[i].tensor();
      TORCH_CHECK(tensor.device() == first.device(), failure_, ": ", path,
                  " is on ", first.device(), " in part 0, but on ",
                  tensor.device(), " in part ", i);
      by_memcpy = by_memcpy && internal::SuitsCopyOut(tensor) &&
                  tensor.dtype() == first.dtype();
    }
    if (!by_memcpy) return join(Each(values, &Value::tensor));
    const at::Tensor joined = at::detail::empty_cpu(shape, first.scalar_type());
    auto* next = static_cast<char*>(joined.mutable_data_ptr());
    for (const Value& value : values)
      next = internal::CopyOut(*value.tensor(), next);
    return joined;
  }

  // Throws if the sizes do not fit together.
  template <typename Part>
  c10::DimVector JoinedSize(const std::vector<Part>& parts,
                            at::IntArrayRef (Part::*size_of)() const,
                            const Path* path) const {
    const at::IntArrayRef first = (parts.front().*size_of)();
    c10::DimVector joined(first);
    int64_t length = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
      const at::IntArrayRef size = (parts[i].*size_of)();
      if (!stack_ && size.size() == joined.size()) joined[dim_] = size[dim_];
      TORCH_CHECK(
          size == at::IntArrayRef(joined), failure_, ": ",
          path != nullptr ? c10::str("the shape of ", *path) : "the batch size",
          " is ", first, " in part 0, but ", size, " in part ", i);
      length += stack_ ? 1 : size[dim_];
    }
    if (stack_) joined.insert(joined.begin() + dim_, 0);
    joined[dim_] = length;
    return joined;
  }

  bool stack_;
  const char* failure_;
  int64_t dim_;
};

}  // namespace

TensorDict Stack(const std::vector<TensorDict>& parts, int64_t dim) {
  return Joiner(/*stack=*/true, parts, dim).Join(parts, nullptr);
}

TensorDict Cat(const std::vector<TensorDict>& parts, int64_t dim) {
  return Joiner(/*stack=*/false, parts, dim).Join(parts, nullptr);
}

void StackInto(TensorDict& out, const std::vector<TensorDict>& parts,
               int64_t dim) {
  Joiner(/*stack=*/true, parts, dim).JoinInto(out, parts);
}

void CatInto(TensorDict& out, const std::vector<TensorDict>& parts,
             int64_t dim) {
  Joiner(/*stack=*/false, parts, dim).JoinInto(out, parts);
}

TensorDict Densify(const TensorDict& data) {
  TensorDict result = Level::EmptyLike(data);
  for (const auto& [name, value] : data.Entries()) {
    Level::Of(result).entries.push_back(
        {name, value.nested() == nullptr ? value : Densify(*value.nested())});
  }
  return result;
}

}  // namespace tandem

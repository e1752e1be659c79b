#include "tandem/tensordict/shape_ops.h"

#include <ATen/InferSize.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <c10/util/accumulate.h>

#include "tandem/tensordict/layout.h"

namespace tandem {
namespace {

int64_t WrapDim(int64_t dim, int64_t dims) {
  TORCH_CHECK_INDEX(dim >= -dims && dim < dims, "dim ", dim, " is not one of ",
                    dims, " batch dims");
  return dim < 0 ? dim + dims : dim;
}

// Stacks or concatenates, level by level.
class Joiner {
 public:
  Joiner(bool stack, const std::vector<TensorDict>& parts, int64_t dim)
      : stack_(stack), failure_(stack ? "cannot stack" : "cannot concatenate") {
    TORCH_CHECK(!parts.empty(), failure_, " an empty list");
    dim_ = WrapDim(dim, parts.front().batch_dims() + (stack ? 1 : 0));
  }

  TensorDict Join(const std::vector<TensorDict>& parts,
                  const std::optional<Key>& outer) const {
    const TensorDict& first = parts.front();
    std::optional<at::Device> device = first.device();
    std::vector<at::IntArrayRef> sizes;
    for (const TensorDict& part : parts) {
      sizes.push_back(part.batch_size());
      if (part.device() != device) device.reset();
      if (part.entries().size() == first.entries().size()) continue;
      for (const auto& [name, value] : part.entries()) {
        TORCH_CHECK(first.Contains(name), failure_, ": ", Within(outer, name),
                    " is missing from part 0");
      }
    }
    TensorDict result(JoinedSize(sizes, outer), device);
    for (const auto& [name, value] : first.entries()) {
      const Key key = name;
      result.Set(key, JoinEntry(parts, key, value.tensor() != nullptr,
                                Within(outer, key)));
    }
    return result;
  }

 private:
  static Key Within(const std::optional<Key>& outer, const Key& key) {
    return outer ? *outer / key : key;
  }

  TensorDict::Value JoinEntry(const std::vector<TensorDict>& parts,
                              const Key& name, bool is_tensor,
                              const Key& key) const {
    std::vector<at::Tensor> tensors;
    std::vector<at::IntArrayRef> shapes;
    std::vector<TensorDict> nested;
    for (size_t i = 0; i < parts.size(); ++i) {
      const TensorDict::Value* value = parts[i].Find(name);
      TORCH_CHECK(value != nullptr, failure_, ": ", key,
                  " is missing from part ", i);
      TORCH_CHECK((value->tensor() != nullptr) == is_tensor, failure_, ": ",
                  key, " is a tensor in only one of parts 0 and ", i);
      if (is_tensor) {
        tensors.push_back(*value->tensor());
        shapes.push_back(value->tensor()->sizes());
        TORCH_CHECK(tensors[i].device() == tensors[0].device(), failure_, ": ",
                    key, " is on ", tensors[0].device(), " in part 0, but on ",
                    tensors[i].device(), " in part ", i);
      } else {
        nested.push_back(*value->nested());
      }
    }
    if (!is_tensor) return Join(nested, key);
    JoinedSize(shapes, key);
    return stack_ ? at::stack(tensors, dim_) : at::cat(tensors, dim_);
  }

  // Throws if the sizes do not fit together.
  c10::DimVector JoinedSize(const std::vector<at::IntArrayRef>& sizes,
                            const std::optional<Key>& key) const {
    c10::DimVector joined(sizes.front());
    int64_t length = 0;
    for (size_t i = 0; i < sizes.size(); ++i) {
      if (!stack_ && sizes[i].size() == joined.size())
        joined[dim_] = sizes[i][dim_];
      TORCH_CHECK(sizes[i] == at::IntArrayRef(joined), failure_, ": ",
                  key ? c10::str("the shape of ", *key) : "the batch size",
                  " is ", sizes.front(), " in part 0, but ", sizes[i],
                  " in part ", i);
      length += stack_ ? 1 : sizes[i][dim_];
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
  return Joiner(/*stack=*/true, parts, dim).Join(parts, std::nullopt);
}

TensorDict Cat(const std::vector<TensorDict>& parts, int64_t dim) {
  return Joiner(/*stack=*/false, parts, dim).Join(parts, std::nullopt);
}

TensorDict Reshape(const TensorDict& data, at::IntArrayRef batch_size) {
  const c10::DimVector size =
      at::infer_size_dv(batch_size, c10::multiply_integers(data.batch_size()));
  return data.Apply(
      [&](const at::Tensor& tensor) {
        return tensor.reshape(
            internal::ReplacePrefix(tensor.sizes(), data.batch_dims(), size));
      },
      size);
}

TensorDict Transpose(const TensorDict& data, int64_t dim0, int64_t dim1) {
  dim0 = WrapDim(dim0, data.batch_dims());
  dim1 = WrapDim(dim1, data.batch_dims());
  c10::DimVector size(data.batch_size());
  std::swap(size[dim0], size[dim1]);
  return data.Apply(
      [&](const at::Tensor& tensor) { return tensor.transpose(dim0, dim1); },
      size);
}

}  // namespace tandem

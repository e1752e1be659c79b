#include "tandem/tensordict/indexing.h"

#include <ATen/ExpandUtils.h>

#include <cstdint>
#include <memory>

#include "tandem/tensordict/core/overwrite.h"
#include "tandem/tensordict/core/selection.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/views.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem {
namespace {

using at::indexing::TensorIndex;
using internal::Selection;

TensorDict ReadSelection(const TensorDict& data, const Selection& part) {
  return internal::ChangeBatch(
      data,
      {.dims = data.batch_dims(),
       .size = part.size(),
       .function = [&](const at::Tensor& tensor) { return part.Read(tensor); },
       .origins = part.origins()});
}

// What ReadSelection would give if every element of every tensor were `value`.
TensorDict Filled(const TensorDict& data, const Selection& part,
                  const at::Scalar& value) {
  const auto fill = [&](const at::Tensor& tensor) {
    return internal::ConstantLike(tensor, value);
  };
  return ReadSelection(data.Apply(fill), part);
}

}  // namespace

TensorDict Index(const TensorDict& data, at::ArrayRef<TensorIndex> index) {
  const Selection part(data.batch_size(), index);
  // So that the result is the member itself.
  if (data.is_lazy() && data.stack_dim() == 0 && index.size() == 1 &&
      index[0].is_integer()) {
    return data.members()[internal::WrapDim(index[0].integer().expect_int(),
                                            data.batch_size()[0])];
  }
  return ReadSelection(data, part);
}

void SetIndex(TensorDict& data, at::ArrayRef<TensorIndex> index,
              const TensorDict& source) {
  const auto part = std::make_shared<const Selection>(data.batch_size(), index);
  TORCH_CHECK(at::is_expandable_to(source.batch_size(), part->size()),
              "cannot write the batch size ", source.batch_size(),
              " into a part of batch size ", part->size());
  const TensorDict fitted = source.batch_size() == part->size()
                                ? source
                                : Expand(source, part->size());
  internal::Overwrite().Into(data, part, fitted, /*create=*/true).Commit();
}

void SetIndex(TensorDict& data, at::ArrayRef<TensorIndex> index,
              const at::Scalar& value) {
  const auto part = std::make_shared<const Selection>(data.batch_size(), index);
  internal::Overwrite()
      .Into(data, part, Filled(data, *part, value), /*create=*/false)
      .Commit();
}

void SetAt(TensorDict& data, const Key& key, at::ArrayRef<TensorIndex> index,
           const TensorDict::Value& value) {
  const auto part = std::make_shared<const Selection>(data.batch_size(), index);
  TensorDict source = Filled(data.Select({key}), *part, 0);
  if (const at::Tensor* tensor = value.tensor()) {
    const at::Tensor model = source.Get(key);
    TORCH_CHECK(at::is_expandable_to(tensor->sizes(), model.sizes()),
                "cannot write the shape ", tensor->sizes(), " into a part of ",
                key, " of shape ", model.sizes());
    source.Set(key, tensor->expand(model.sizes()));
  } else {
    source = TensorDict(part->size()).Set(key, value);
  }
  internal::Overwrite().Into(data, part, source, /*create=*/false).Commit();
}

TensorDict Gather(const TensorDict& data, int64_t dim,
                  const at::Tensor& index) {
  dim = internal::WrapDim(dim, data.batch_dims());
  c10::DimVector size(data.batch_size());
  c10::DimVector padded(index.sizes());
  padded.resize(size.size(), 1);
  size[dim] = padded[dim];
  TORCH_CHECK(
      index.scalar_type() == at::kLong && index.dim() <= data.batch_dims() &&
          at::is_expandable_to(padded, size),
      "gathering along dim ", dim, " of the batch size ", data.batch_size(),
      " needs an int64 index that fits the other dims, not ", index.dtype(),
      " ", index.sizes());
  TORCH_CHECK_INDEX(index.ge(0)
                        .logical_and(index.lt(data.batch_size()[dim]))
                        .all()
                        .item<bool>(),
                    "an index is out of bounds for batch dim ", dim,
                    " of size ", data.batch_size()[dim]);
  return internal::ChangeBatch(
      data, {.dims = data.batch_dims(),
             .size = size,
             .function =
                 [&](const at::Tensor& tensor) {
                   return tensor.gather(
                       dim, internal::AlignedWith(index, tensor)
                                .expand(internal::ReplacePrefix(
                                    tensor.sizes(), size.size(), size)));
                 },
             .origins = internal::Ascending(data.batch_dims())});
}

}  // namespace tandem

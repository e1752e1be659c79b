#include "tandem/specs/spec_ops.h"

#include <ATen/InferSize.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/stack.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/tensordict/layout.h"
#include "tandem/tensordict/regroup.h"
#include "tandem/tensordict/selection.h"
#include "tandem/tensordict/views.h"

namespace tandem {
namespace {

using at::indexing::TensorIndex;
using internal::LeadingShape;
using internal::ReplacePrefix;
using Kind = Spec::Kind;
using Move = c10::function_ref<at::Tensor(const at::Tensor&)>;

Composite Selected(const Composite& spec, int64_t dim, int64_t index) {
  if (spec.is_stacked() && spec.stack_dim() == dim)
    return spec.members()[index];
  return internal::Rearranged(
      spec, dim + 1, spec.shape().slice(0, dim),
      [&](const at::Tensor& tensor) { return tensor.select(dim, index); });
}

Composite Repeated(const Composite& spec, int64_t dim, int64_t count) {
  std::vector<int64_t> size = spec.shape().slice(0, dim).vec();
  size.push_back(count);
  return internal::Rearranged(spec, dim, size, [&](const at::Tensor& tensor) {
    return internal::Repeated(tensor, dim, count);
  });
}

Kind CommonKind(const std::vector<Spec>& parts) {
  const Spec& first = parts.front();
  bool same = true;
  for (const Spec& part : parts) {
    const bool fits =
        part.shape() == first.shape() && part.dtype() == first.dtype() &&
        part.device() == first.device() &&
        part.is_discrete() == first.is_discrete() &&
        (part.kind() == Kind::kOneHot) == (first.kind() == Kind::kOneHot);
    TORCH_CHECK(fits, "cannot stack ", first, " and ", part, " into one leaf");
    same = same && part.kind() == first.kind() &&
           (!part.is_discrete() || part.categories() == first.categories());
  }
  if (same) return first.kind();
  return first.is_discrete() ? Kind::kMultiCategorical : Kind::kBounded;
}

// What the spec allows, also without a mask, padded to `categories`.
at::Tensor Allowed(const Spec& spec, int64_t categories) {
  const internal::SpecParts& parts = spec.parts();
  if (parts.mask.defined()) {
    return at::constant_pad_nd(parts.mask,
                               {0, categories - parts.mask.size(-1)});
  }
  if (spec.kind() == Kind::kOneHot) return parts.high.to(at::kBool);
  return at::arange(categories).le(parts.high.unsqueeze(-1));
}

}  // namespace

at::IntArrayRef internal::LeadingShape(const Spec& spec) {
  return spec.shape().slice(
      0, spec.shape().size() - (spec.kind() == Kind::kOneHot ? 1 : 0));
}

Composite internal::Rearranged(const Composite& spec, int64_t dims,
                               at::IntArrayRef size, Move function) {
  if (!spec.is_stacked()) {
    Composite result({}, ReplacePrefix(spec.shape(), dims, size),
                     spec.device());
    for (auto& [name, value] : spec.Entries()) {
      if (auto* leaf = std::get_if<Spec>(&value))
        *leaf = Rearranged(*leaf, function);
      if (auto* nested = std::get_if<Composite>(&value))
        *nested = Rearranged(*nested, dims, size, function);
      result.Set(name, value);
    }
    return result;
  }
  const int64_t dim = spec.stack_dim();
  if (dim >= dims) {
    std::vector<Composite> members;
    for (const Composite& member : spec.members())
      members.push_back(Rearranged(member, dims, size, function));
    return Composite::Stacked(std::move(members),
                              dim - dims + std::ssize(size));
  }
  const auto piece = [&](int64_t owner, const Cuts& cuts) {
    Composite part = Rearranged(
        tandem::Repeated(spec.members()[owner], dim, spec.shape()[dim]), dims,
        size, function);
    for (const auto& [along, i] : cuts) part = Selected(part, along, i);
    return part;
  };
  return Regroup(function(Coordinates(spec.shape().slice(0, dims), dim)), piece,
                 [](const std::vector<Composite>& parts, int64_t along) {
                   return Stack(parts, along);
                 });
}

Composite::Value internal::SelectAlong(const Composite::Value& value,
                                       int64_t dim, int64_t index) {
  if (const auto* nested = std::get_if<Composite>(&value))
    return Selected(*nested, dim, index);
  const auto* leaf = std::get_if<Spec>(&value);
  return leaf == nullptr ? value
                         : Rearranged(*leaf, [&](const at::Tensor& tensor) {
                             return tensor.select(dim, index);
                           });
}

Spec Index(const Spec& spec, at::ArrayRef<TensorIndex> index) {
  const internal::Selection part(LeadingShape(spec), index);
  return internal::Rearranged(
      spec, [&](const at::Tensor& tensor) { return part.Read(tensor); });
}

Composite Index(const Composite& spec, at::ArrayRef<TensorIndex> index) {
  const internal::Selection part(spec.shape(), index);
  return internal::Rearranged(
      spec, std::ssize(spec.shape()), part.size(),
      [&](const at::Tensor& tensor) { return part.Read(tensor); });
}

Spec Reshape(const Spec& spec, at::IntArrayRef shape) {
  const c10::DimVector size =
      at::infer_size_dv(shape, c10::multiply_integers(LeadingShape(spec)));
  return internal::Rearranged(spec, [&](const at::Tensor& tensor) {
    return tensor.reshape(
        ReplacePrefix(tensor.sizes(), LeadingShape(spec).size(), size));
  });
}

Composite Reshape(const Composite& spec, at::IntArrayRef shape) {
  const c10::DimVector size =
      at::infer_size_dv(shape, c10::multiply_integers(spec.shape()));
  return internal::Rearranged(
      spec, std::ssize(spec.shape()), size, [&](const at::Tensor& tensor) {
        return tensor.reshape(
            ReplacePrefix(tensor.sizes(), spec.shape().size(), size));
      });
}

Spec Stack(const std::vector<Spec>& parts, int64_t dim) {
  TORCH_CHECK(!parts.empty(), "cannot stack an empty list");
  dim = internal::WrapDim(dim, std::ssize(LeadingShape(parts.front())) + 1);
  const auto stacked = [&](auto tensor_of) {
    std::vector<at::Tensor> tensors;
    std::ranges::transform(parts, std::back_inserter(tensors), tensor_of);
    return at::stack(tensors, dim);
  };
  internal::SpecParts result = {
      .kind = CommonKind(parts),
      .low = stacked([](const Spec& part) { return part.parts().low; }),
      .high = stacked([](const Spec& part) { return part.parts().high; }),
      .device = parts.front().device()};
  for (const Spec& part : parts)
    result.categories = std::max(result.categories, part.parts().categories);
  if (std::ranges::any_of(parts, [](const Spec& part) {
        return part.parts().mask.defined();
      })) {
    result.mask = stacked(
        [&](const Spec& part) { return Allowed(part, result.categories); });
  }
  return Spec(std::move(result));
}

Composite Stack(const std::vector<Composite>& parts, int64_t dim) {
  Composite stack = Composite::Stacked(parts, dim);
  if (std::ranges::count(parts, parts.front()) < std::ssize(parts))
    return stack;
  return Repeated(parts.front(), stack.stack_dim(), std::ssize(parts));
}

}  // namespace tandem

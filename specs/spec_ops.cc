#include "tandem/specs/spec_ops.h"

#include <ATen/InferSize.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/stack.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "tandem/specs/rearrange.h"
#include "tandem/specs/spec_parts.h"
#include "tandem/tensordict/core/selection.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem {
namespace {

using at::indexing::TensorIndex;
using internal::LeadingShape;
using internal::ReplacePrefix;
using internal::SpecAccess;
using Kind = Spec::Kind;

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
  const internal::SpecParts& parts = SpecAccess::PartsOf(spec);
  if (parts.mask.defined()) {
    return at::constant_pad_nd(parts.mask,
                               {0, categories - parts.mask.size(-1)});
  }
  if (spec.kind() == Kind::kOneHot) return parts.high.to(at::kBool);
  return at::arange(categories).le(parts.high.unsqueeze(-1));
}

}  // namespace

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
  internal::SpecParts result = {.kind = CommonKind(parts),
                                .low = stacked([](const Spec& part) {
                                  return SpecAccess::PartsOf(part).low;
                                }),
                                .high = stacked([](const Spec& part) {
                                  return SpecAccess::PartsOf(part).high;
                                }),
                                .device = parts.front().device()};
  for (const Spec& part : parts) {
    result.categories =
        std::max(result.categories, SpecAccess::PartsOf(part).categories);
  }
  if (std::ranges::any_of(parts, [](const Spec& part) {
        return SpecAccess::PartsOf(part).mask.defined();
      })) {
    result.mask = stacked(
        [&](const Spec& part) { return Allowed(part, result.categories); });
  }
  return SpecAccess::FromParts(std::move(result));
}

Composite Stack(const std::vector<Composite>& parts, int64_t dim) {
  Composite stack = internal::Stacked(parts, dim);
  if (std::ranges::count(parts, parts.front()) < std::ssize(parts))
    return stack;
  return internal::Repeated(parts.front(), stack.stack_dim(),
                            std::ssize(parts));
}

}  // namespace tandem

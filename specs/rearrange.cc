#include "tandem/specs/rearrange.h"

#include <c10/util/FunctionRef.h>

#include <utility>
#include <variant>
#include <vector>

#include "tandem/specs/spec_ops.h"
#include "tandem/specs/spec_parts.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/regroup.h"
#include "tandem/tensordict/layout/views.h"

namespace tandem::internal {
namespace {

Composite Selected(const Composite& spec, int64_t dim, int64_t index) {
  if (spec.is_stacked() && spec.stack_dim() == dim)
    return spec.members()[index];
  return Rearranged(
      spec, dim + 1, spec.shape().slice(0, dim),
      [&](const at::Tensor& tensor) { return tensor.select(dim, index); });
}

}  // namespace

Composite Rearranged(
    const Composite& spec, int64_t dims, at::IntArrayRef size,
    c10::function_ref<at::Tensor(const at::Tensor&)> function) {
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
    return Stacked(std::move(members), dim - dims + std::ssize(size));
  }
  const auto piece = [&](int64_t owner, const Cuts& cuts) {
    Composite part =
        Rearranged(Repeated(spec.members()[owner], dim, spec.shape()[dim]),
                   dims, size, function);
    for (const auto& [along, i] : cuts) part = Selected(part, along, i);
    return part;
  };
  return Regroup(function(Coordinates(spec.shape().slice(0, dims), dim)), piece,
                 [](const std::vector<Composite>& parts, int64_t along) {
                   return Stack(parts, along);
                 });
}

Composite::Value SelectAlong(const Composite::Value& value, int64_t dim,
                             int64_t index) {
  if (const auto* nested = std::get_if<Composite>(&value))
    return Selected(*nested, dim, index);
  const auto* leaf = std::get_if<Spec>(&value);
  return leaf == nullptr ? value
                         : Rearranged(*leaf, [&](const at::Tensor& tensor) {
                             return tensor.select(dim, index);
                           });
}

Composite Repeated(const Composite& spec, int64_t dim, int64_t count) {
  std::vector<int64_t> size = spec.shape().slice(0, dim).vec();
  size.push_back(count);
  return Rearranged(spec, dim, size, [&](const at::Tensor& tensor) {
    return Repeated(tensor, dim, count);
  });
}

}  // namespace tandem::internal

#ifndef TANDEM_TENSORDICT_REGROUP_H_
#define TANDEM_TENSORDICT_REGROUP_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace tandem::internal {

// Builds the result of moving elements across a stack. `owners` has the new
// batch size, and says which member each element came from; `moved` gives the
// result as if all had come from that one. They are cut up by `select`, and
// stacked along the dims in which the owner varies.
template <typename Moved, typename Select, typename Stack>
auto Regroup(const at::Tensor& owners, Moved moved, Select select,
             Stack stack) {
  using Part = decltype(moved(0));
  std::map<int64_t, Part> by_owner;
  std::vector<std::pair<int64_t, int64_t>> cuts;
  const auto build = [&](const auto& self, const at::Tensor& rest) -> Part {
    for (int64_t dim = 0; dim < rest.dim() && rest.numel() > 0; ++dim) {
      if (rest.equal(rest.narrow(dim, 0, 1).expand_as(rest))) continue;
      std::vector<Part> parts;
      for (int64_t i = 0; i < rest.size(dim); ++i) {
        cuts.emplace_back(dim, i);
        parts.push_back(self(self, rest.select(dim, i)));
        cuts.pop_back();
      }
      return stack(std::move(parts), dim);
    }
    const int64_t owner =
        rest.numel() == 0 ? 0 : *rest.const_data_ptr<int64_t>();
    if (!by_owner.contains(owner)) by_owner.emplace(owner, moved(owner));
    Part part = by_owner.at(owner);
    for (const auto& [dim, i] : cuts) part = select(part, dim, i);
    return part;
  };
  return build(build, owners);
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_REGROUP_H_

#ifndef TANDEM_TENSORDICT_LAYOUT_REGROUP_H_
#define TANDEM_TENSORDICT_LAYOUT_REGROUP_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace tandem::internal {

// Positions along dims, to be selected one after the other.
using Cuts = std::vector<std::pair<int64_t, int64_t>>;

// Builds the result of moving elements across a stack. `owners` has the new
// batch size, and says which member each element came from. It is cut along the
// dims in which the owner varies; `piece(owner, cuts)` gives each part, and
// `stack(parts, dim)` joins them.
template <typename Piece, typename Stack>
auto Regroup(const at::Tensor& owners, Piece& piece, Stack stack,
             const Cuts& cuts = {}) -> decltype(piece(0, cuts)) {
  for (int64_t dim = 0; dim < owners.dim() && owners.numel() > 0; ++dim) {
    if (owners.equal(owners.narrow(dim, 0, 1).expand_as(owners))) continue;
    std::vector<decltype(piece(0, cuts))> parts;
    Cuts deeper = cuts;
    for (deeper.emplace_back(dim, 0); deeper.back().second < owners.size(dim);
         ++deeper.back().second) {
      parts.push_back(Regroup(owners.select(dim, deeper.back().second), piece,
                              stack, deeper));
    }
    return stack(std::move(parts), dim);
  }
  return piece(owners.numel() == 0 ? 0 : *owners.const_data_ptr<int64_t>(),
               cuts);
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_LAYOUT_REGROUP_H_

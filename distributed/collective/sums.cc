#include "tandem/distributed/collective/sums.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "tandem/base/status.h"
#include "tandem/distributed/collective/backend.h"

namespace tandem::internal {
namespace {

// A sum over the terms from `first` to `end` is that of two halves, the first
// of which has a power of two.
struct TermRange {
  int64_t first;
  int64_t end;

  int64_t middle() const {
    return first +
           static_cast<int64_t>(std::bit_ceil<uint64_t>(end - first) / 2);
  }
};

// `whole` gives the sum of a range, or nothing if it is to be halved.
template <typename Whole>
at::Tensor AddHalves(TermRange range, const Whole& whole) {
  if (at::Tensor sum = whole(range); sum.defined()) return sum;
  const at::Tensor left = AddHalves({range.first, range.middle()}, whole);
  return left.add(AddHalves({range.middle(), range.end}, whole));
}

// By rank, the largest such ranges that it can add up alone.
void FindPieces(TermRange range, int64_t terms_each,
                std::vector<std::vector<TermRange>>& pieces) {
  if (const int64_t rank = range.first / terms_each;
      rank == (range.end - 1) / terms_each) {
    pieces[rank].push_back(range);
    return;
  }
  FindPieces({range.first, range.middle()}, terms_each, pieces);
  FindPieces({range.middle(), range.end}, terms_each, pieces);
}

// From each rank's pieces, as rows.
at::Tensor AddPieces(const std::vector<at::Tensor>& by_rank,
                     int64_t terms_each) {
  std::vector<int64_t> taken(by_rank.size());
  return AddHalves({0, std::ssize(by_rank) * terms_each}, [&](TermRange range) {
    const int64_t rank = range.first / terms_each;
    return rank == (range.end - 1) / terms_each ? by_rank[rank][taken[rank]++]
                                                : at::Tensor();
  });
}

at::Tensor AddOverRanks(Backend& backend, int64_t ranks, const at::Tensor& own,
                        int64_t terms_each, Meanwhile meanwhile) {
  // Up to this, one round in which each rank gets everything beats two in which
  // it gets a part.
  const size_t most_gathered =
      size_t{1} << (own.is_cpu() && backend.SharesMemory() ? 24 : 20);
  if (ranks == 2 || own.nbytes() * ranks <= most_gathered) {
    return AddPieces(backend.Gather(own, std::nullopt, meanwhile), terms_each);
  }
  const int64_t size = own.size(1);
  const int64_t part = (size + ranks - 1) / ranks;
  const at::Tensor parts = at::constant_pad_nd(own, {0, part * ranks - size})
                               .view({-1, ranks, part})
                               .transpose(0, 1)
                               .contiguous();
  const at::Tensor sum =
      AddPieces(backend.AllToAll(parts, meanwhile).unbind(), terms_each);
  return at::cat(backend.Gather(sum, std::nullopt)).narrow(0, 0, size);
}

}  // namespace

absl::Status SumInOrder(Group& group, std::span<const at::Tensor> terms,
                        Meanwhile meanwhile) {
  const at::NoGradGuard no_grad;
  const at::Tensor& example = terms.front();
  const int64_t each = std::ssize(terms);
  std::vector<std::vector<TermRange>> pieces(group.size());
  FindPieces({0, group.size() * each}, each, pieces);
  std::vector<at::Tensor> own;
  for (const TermRange& piece : pieces[group.rank()]) {
    own.push_back(AddHalves(piece, [&](TermRange range) {
      return range.end - range.first == 1 ? terms[range.first % each]
                                          : at::Tensor();
    }));
  }

  at::Tensor sum = own.front();
  if (group.size() > 1 && example.numel() > 0) {
    // Every rank sends as many.
    own.resize(std::ranges::max(pieces, {}, std::ranges::size).size(), sum);
    const at::Tensor rows =
        (own.size() == 1 ? sum : at::stack(own))
            .reshape({std::ssize(own), -1})
            .to(example.is_cpu() ? at::kCPU : group.device())
            .contiguous();
    TANDEM_RETURN_IF_ERROR(WithBackend(
        example.is_cpu() ? HostGroupOf(group) : group, [&](Backend& backend) {
          sum = AddOverRanks(backend, group.size(), rows, each, meanwhile)
                    .view(example.sizes());
        }));
  }
  for (const at::Tensor& term : terms) term.copy_(sum);
  return absl::OkStatus();
}

absl::Status SumOnStream(Group& group, const at::Tensor& tensor) {
  if (!tensor.is_contiguous()) return group.AllReduce(tensor);
  return WithBackend(group,
                     [&](Backend& backend) { backend.SumOnStream(tensor); });
}

}  // namespace tandem::internal

#include "tandem/replay/sum_tree.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <ranges>
#include <vector>

namespace tandem::internal {
namespace {

constexpr double kNone = std::numeric_limits<double>::infinity();

}  // namespace

SumTree::SumTree(int64_t size) : weights_(size) {
  do {
    size = (size + kWidth - 1) / kWidth;
    levels_.emplace_back(size);
    least_.emplace_back(size, kNone);
  } while (size > 1);
}

void SumTree::Set(int64_t slot, double weight) {
  weights_[slot] = weight;
  if (stale_.empty() || stale_.back() != slot / kWidth)
    stale_.push_back(slot / kWidth);
}

void SumTree::Refresh() {
  std::ranges::sort(stale_);
  for (size_t level = 0; level < levels_.size(); ++level) {
    stale_.erase(std::ranges::unique(stale_).begin(), stale_.end());
    for (int64_t& node : stale_) {
      Recount(level, node);
      node /= kWidth;
    }
  }
  stale_.clear();
}

void SumTree::Recount(size_t level, int64_t node) {
  const int64_t children =
      level == 0 ? std::ssize(weights_) : std::ssize(levels_[level - 1]);
  double sum = 0;
  double least = kNone;
  for (int64_t child = node * kWidth;
       double& running : levels_[level][node].sums) {
    const double weight = child >= children ? 0 : WeightOf(level, child);
    if (weight > 0)
      least = std::min(least, level == 0 ? weight : least_[level - 1][child]);
    running = sum += weight;
    ++child;
  }
  least_[level][node] = least;
}

std::vector<int64_t> SumTree::Find(std::vector<double> shares) const {
  for (double& share : shares) share *= total();
  std::vector<int64_t> nodes(shares.size());
  // A level at a time, so that the draws' misses in the cache overlap.
  for (const std::vector<Node>& level : std::views::reverse(levels_)) {
    for (const int64_t node : nodes) __builtin_prefetch(&level[node]);
    for (size_t i = 0; i < nodes.size(); ++i) {
      const std::array<double, kWidth>& sums = level[nodes[i]].sums;
      // Rounding may have carried it to the end, past which there is nothing.
      const double rest =
          shares[i] < sums.back() ? shares[i] : std::nextafter(sums.back(), 0);
      int64_t child = 0;
      for (const double sum : sums) child += static_cast<int64_t>(sum <= rest);
      shares[i] = rest - sums[std::max<int64_t>(child - 1, 0)] *
                             static_cast<double>(child > 0);
      nodes[i] = nodes[i] * kWidth + child;
    }
  }
  return nodes;
}

}  // namespace tandem::internal

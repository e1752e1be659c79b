#ifndef TANDEM_REPLAY_SUM_TREE_H_
#define TANDEM_REPLAY_SUM_TREE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tandem::internal {

// Weights of slots, from which to draw in proportion. Sums are worked out anew
// at each change, so they never drift, and depend on the weights alone.
class SumTree {
 public:
  // All weights are 0.
  explicit SumTree(int64_t size);

  const double& weight(int64_t slot) const { return weights_[slot]; }
  double total() const { return levels_.back().front().sums.back(); }
  // Of those that are not 0.
  double least() const { return least_.back().front(); }

  // To a finite weight that is not negative. It counts from the next Refresh
  // on.
  void Set(int64_t slot, double weight);
  void Refresh();

  // For each share of the total, in [0, 1), the slot that covers it, which
  // never has the weight 0. The total must not be 0.
  std::vector<int64_t> Find(std::vector<double> shares) const;

 private:
  static constexpr int64_t kWidth = 8;

  // One line of the cache, with the running sums of its children.
  struct alignas(64) Node {
    std::array<double, kWidth> sums{};
  };

  // Of a child of a node in this level.
  double WeightOf(size_t level, int64_t child) const {
    return level == 0 ? weights_[child] : levels_[level - 1][child].sums.back();
  }
  void Recount(size_t level, int64_t node);

  std::vector<double> weights_;
  // From the parents of the slots up to the root.
  std::vector<std::vector<Node>> levels_;
  std::vector<std::vector<double>> least_;
  std::vector<int64_t> stale_;  // In the first level.
};

}  // namespace tandem::internal

#endif  // TANDEM_REPLAY_SUM_TREE_H_

#include "tandem/modules/operations/categorical.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/kernels/softmax.h"

namespace tandem::internal::plan {
namespace {

void CheckAllowsOne(std::span<const bool> mask) {
  TORCH_CHECK(std::ranges::find(mask, true) != mask.end(), kEmptyMask);
}

// With p = softmax(logits) and l = log p, for each category:
//
//   log_prob = l[action]      d log_prob / d logit i = (i == action) - p[i]
//   entropy = -sum p[i] l[i]  d entropy / d logit i = -p[i] (l[i] + entropy)
//
// Both are summed over the categories.
class CategoricalOperation final : public Copyable<CategoricalOperation> {
 public:
  // It draws the action, unless it has an `entropy` to write.
  CategoricalOperation(Categories categories, Slot action, Slot log_prob,
                       std::optional<Slot> entropy)
      : in_(std::move(categories)),
        action_(action),
        log_prob_(log_prob),
        entropy_(entropy),
        parts_(std::ssize(in_.counts)),
        width_(std::reduce(in_.counts.begin(), in_.counts.end())) {}

  void Draw(Rng& rng, const DrawnRows& chunk, float* noise) const override {
    const int64_t rows = chunk.rows;
    for (int64_t part = 0; part < parts_; ++part) {
      for (int64_t row = 0; row < rows; ++row)
        noise[row * parts_ + part] = rng.Uniform();
    }
  }

  void Forward(const Block& block) override {
    float* log_probs = block.value(log_prob_);
    float* entropies = entropy_ ? block.value(*entropy_) : nullptr;
    auto* actions = block.value<int64_t>(action_);
    ForEachSoftmax(block, /*again=*/false, [&](const Piece& piece) {
      for (int64_t i = 0, row = piece.first; i < piece.rows; ++i, ++row) {
        int64_t& action = actions[row * parts_ + piece.part];
        if (entropies == nullptr) {
          action =
              block.noise == nullptr
                  ? Mode(block, piece, i)
                  : softmax_.Draw(i, block.noise[row * parts_ + piece.part]);
        } else {
          TORCH_CHECK(action >= 0 && action < piece.count, "the action ",
                      action, " is out of bounds for ", piece.count,
                      " categories");
          entropies[row] =
              (piece.part == 0 ? 0 : entropies[row]) + Entropy(i, piece.count);
        }
        const float own = softmax_.log_probability(i, action);
        if (in_.mask && std::isnan(own)) {
          CheckAllowsOne(
              {block.value<bool>(*in_.mask) + row * width_ + piece.column,
               static_cast<size_t>(piece.count)});
        }
        log_probs[row] = (piece.part == 0 ? 0 : log_probs[row]) + own;
      }
    });
  }

  void Backward(const Block& block) override {
    const float* by_log_prob = block.gradient(log_prob_);
    const float* by_entropy = entropy_ ? block.gradient(*entropy_) : nullptr;
    const auto* actions = block.value<int64_t>(action_);
    float* gradients = block.gradient(in_.logits);
    ForEachSoftmax(block, /*again=*/true, [&](const Piece& piece) {
      for (int64_t i = 0, row = piece.first; i < piece.rows; ++i, ++row) {
        float* gradient = gradients + row * width_ + piece.column;
        const float own = by_log_prob == nullptr ? 0 : by_log_prob[row];
        for (int64_t k = 0; k < piece.count; ++k)
          gradient[k] -= softmax_.probability(i, k) * own;
        gradient[actions[row * parts_ + piece.part]] += own;
        if (by_entropy == nullptr) continue;
        const float entropy = Entropy(i, piece.count);
        for (int64_t k = 0; k < piece.count; ++k) {
          gradient[k] -= by_entropy[row] * softmax_.probability(i, k) *
                         (FiniteLog(i, k) + entropy);
        }
      }
    });
  }

 private:
  // The rows and the category that `softmax_` holds.
  struct Piece {
    int64_t first;
    int64_t rows;
    int64_t part;
    int64_t column;
    int64_t count;
  };

  // With `again`, the logits have not changed since they were last taken.
  template <typename Task>
  void ForEachSoftmax(const Block& block, bool again, Task task) {
    for (int64_t first = 0; first < block.rows;
         first += kernels::Softmax::kMaxRows) {
      Piece piece = {
          .first = first,
          .rows = std::min(kernels::Softmax::kMaxRows, block.rows - first)};
      for (; piece.part < parts_; ++piece.part, piece.column += piece.count) {
        piece.count = in_.counts[piece.part];
        const int64_t at = first * width_ + piece.column;
        const float* logits = block.value(in_.logits) + at;
        if (std::exchange(taken_, logits) != logits || !again) {
          softmax_.Take(logits,
                        in_.mask ? block.value<bool>(*in_.mask) + at : nullptr,
                        width_, piece.rows, piece.count);
        }
        task(piece);
      }
    }
  }

  int64_t Mode(const Block& block, const Piece& piece, int64_t i) const {
    const int64_t at = (piece.first + i) * width_ + piece.column;
    return Best(
        {block.value(in_.logits) + at, static_cast<size_t>(piece.count)},
        in_.mask ? block.value<bool>(*in_.mask) + at : nullptr);
  }

  // Or a category that cannot be drawn would give 0 times infinity.
  float FiniteLog(int64_t row, int64_t category) const {
    return std::max(softmax_.log_probability(row, category), -1e4F);
  }

  float Entropy(int64_t row, int64_t count) const {
    float entropy = 0;
    for (int64_t k = 0; k < count; ++k)
      entropy -= softmax_.probability(row, k) * FiniteLog(row, k);
    return entropy;
  }

  Categories in_;
  Slot action_;
  Slot log_prob_;
  std::optional<Slot> entropy_;
  int64_t parts_;
  int64_t width_;
  kernels::Softmax softmax_;
  const float* taken_ = nullptr;
};

std::vector<Slot> SlotsIn(const Categories& categories) {
  return categories.mask ? std::vector{categories.logits, *categories.mask}
                         : std::vector{categories.logits};
}

}  // namespace

Sampled EmitDraw(Lowering& lowering, const Categories& categories,
                 at::IntArrayRef shape) {
  const Sampled drawn = {lowering.NewSlot(shape, at::kLong),
                         lowering.NewSlot({})};
  lowering.Emit({.inputs = SlotsIn(categories),
                 .outputs = {drawn.action, drawn.log_prob},
                 .noise_width = std::ssize(categories.counts)},
                std::make_shared<CategoricalOperation>(
                    categories, drawn.action, drawn.log_prob, std::nullopt));
  return drawn;
}

Score EmitScore(Lowering& lowering, const Categories& categories, Slot action) {
  const Score score = {lowering.NewSlot({}), lowering.NewSlot({})};
  std::vector<Slot> inputs = SlotsIn(categories);
  inputs.push_back(action);
  lowering.Emit({.inputs = inputs, .outputs = {score.log_prob, score.entropy}},
                std::make_shared<CategoricalOperation>(
                    categories, action, score.log_prob, score.entropy));
  return score;
}

int64_t Best(std::span<const float> values, const bool* allowed) {
  if (allowed != nullptr) CheckAllowsOne({allowed, values.size()});
  const auto value = [&](int64_t i) {
    return allowed == nullptr || allowed[i]
               ? values[i]
               : -std::numeric_limits<float>::infinity();
  };
  int64_t best = 0;
  for (int64_t i = 1; i < std::ssize(values) && !std::isnan(value(best)); ++i) {
    if (!(value(i) <= value(best))) best = i;
  }
  return best;
}

}  // namespace tandem::internal::plan

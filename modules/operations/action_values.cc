#include "tandem/modules/operations/action_values.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/kernels/arrays.h"
#include "tandem/modules/operations/categorical.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal::plan {
namespace {

// y = advantages + value - mean(advantages)
// d value = sum(dy),  d advantages = dy - mean(dy)
class Duel final : public Copyable<Duel> {
 public:
  Duel(Slot state, Slot advantages, Slot output, int64_t width)
      : state_(state),
        advantages_(advantages),
        output_(output),
        width_(width) {}

  void Forward(const Block& block) override {
    const float* advantages = block.value(advantages_);
    // NOLINTNEXTLINE(misc-const-correctness): it is written through.
    float* y = block.value(output_);
    for (const float value : std::span(block.value(state_), block.rows)) {
      const float shift = value - Sum(advantages) / static_cast<float>(width_);
      for (int64_t i = 0; i < width_; ++i) *y++ = *advantages++ + shift;
    }
  }

  void Backward(const Block& block) override {
    const float* dy = block.gradient(output_);
    float* for_state = block.gradient(state_);
    // NOLINTNEXTLINE(misc-const-correctness): it is written through.
    float* for_advantages = block.gradient(advantages_);
    for (int64_t row = 0; row < block.rows; ++row, dy += width_) {
      const float sum = Sum(dy);
      if (for_state != nullptr) for_state[row] += sum;
      for (int64_t i = 0; for_advantages != nullptr && i < width_; ++i)
        *for_advantages++ += dy[i] - sum / static_cast<float>(width_);
    }
  }

 private:
  float Sum(const float* row) const {
    return std::accumulate(row, row + width_, 0.0F);
  }

  Slot state_;
  Slot advantages_;
  Slot output_;
  int64_t width_;
};

// chosen = values[action], and d values[action] = d chosen.
class Greedy final : public Copyable<Greedy> {
 public:
  Greedy(Slot values, std::optional<Slot> mask, Slot action, Slot chosen,
         int64_t width)
      : values_(values),
        mask_(mask),
        action_(action),
        chosen_(chosen),
        width_(width) {}

  void Forward(const Block& block) override {
    for (int64_t row = 0; row < block.rows; ++row) {
      const std::span<const float> values(block.value(values_) + row * width_,
                                          width_);
      const int64_t best = Best(
          values, mask_ ? block.value<bool>(*mask_) + row * width_ : nullptr);
      block.value<int64_t>(action_)[row] = best;
      block.value(chosen_)[row] = values[best];
    }
  }

  void Backward(const Block& block) override {
    for (int64_t row = 0; row < block.rows; ++row) {
      block.gradient(
          values_)[row * width_ + block.value<int64_t>(action_)[row]] +=
          block.gradient(chosen_)[row];
    }
  }

 private:
  Slot values_;
  std::optional<Slot> mask_;
  Slot action_;
  Slot chosen_;
  int64_t width_;
};

// A row's noise is 1 if it explores, and then the actions that it would take;
// or with a mask, a uniform number that picks among those allowed. Only a step
// in which some row explores calls libtorch.
class Explorer final : public Copyable<Explorer> {
 public:
  struct Action {
    Slot input;
    Slot output;
    Spec spec;
    int64_t width;
  };

  Explorer(const at::Tensor& epsilon, double spread,
           std::vector<Action> actions, std::optional<Slot> mask,
           int64_t noise_width)
      : epsilon_(epsilon),
        spread_(static_cast<float>(spread)),
        actions_(std::move(actions)),
        mask_(mask),
        noise_width_(noise_width) {}

  void Draw(Rng& rng, const DrawnRows& chunk, float* noise) const override {
    const int64_t rows = chunk.rows;
    const float epsilon = *epsilon_.const_data_ptr<float>();
    const float rung = spread_ / static_cast<float>(std::max<int64_t>(
                                     chunk.batch_rows - 1, 1));
    bool any = false;
    for (int64_t row = 0; row < rows; ++row) {
      const bool explores =
          rng.Uniform() <
          (rung == 0 ? epsilon
                     : std::pow(epsilon, 1 + rung * static_cast<float>(
                                                        chunk.first + row)));
      noise[row * noise_width_] = explores ? 1 : 0;
      any = any || explores;
    }
    if (!any) return;
    if (mask_) {
      for (int64_t row = 0; row < rows; ++row)
        noise[row * noise_width_ + 1] = rng.Uniform();
      return;
    }
    for (int64_t column = 1; const Action& action : actions_) {
      kernels::CopyMatrix(ToVector<float>(action.spec.Rand(rng, {rows})).data(),
                          action.width, rows, action.width, noise + column,
                          noise_width_);
      column += action.width;
    }
  }

  void Forward(const Block& block) override {
    for (int64_t column = 1; const Action& action : actions_) {
      if (action.spec.dtype() == at::kFloat) {
        Choose<float>(block, action, column);
      } else {
        Choose<int64_t>(block, action, column);
      }
      column += action.width;
    }
  }

  // A float action that it has kept passes its gradient on.
  void Backward(const Block& block) override {
    for (const Action& action : actions_) {
      const float* from = block.gradient(action.output);
      float* to = block.gradient(action.input);
      if (from == nullptr || to == nullptr) continue;
      for (int64_t row = 0; row < block.rows; ++row) {
        if (block.noise != nullptr && block.noise[row * noise_width_] != 0)
          continue;
        for (int64_t at = row * action.width; at < (row + 1) * action.width;
             ++at)
          to[at] += from[at];
      }
    }
  }

 private:
  template <typename T>
  void Choose(const Block& block, const Action& action, int64_t column) const {
    T* to = block.value<T>(action.output);
    std::copy_n(block.value<T>(action.input), block.rows * action.width, to);
    for (int64_t row = 0; block.noise != nullptr && row < block.rows;
         ++row, to += action.width) {
      const float* noise = block.noise + row * noise_width_;
      if (noise[0] == 0) continue;
      if (mask_) {
        const int64_t count = action.spec.categories();
        *to = static_cast<T>(Allowed({block.value<bool>(*mask_) + row * count,
                                      static_cast<size_t>(count)},
                                     noise[1]));
      } else {
        std::copy_n(noise + column, action.width, to);
      }
    }
  }

  static int64_t Allowed(std::span<const bool> mask, float uniform) {
    const int64_t count = std::ranges::count(mask, true);
    TORCH_CHECK(count > 0, kEmptyMask);
    auto before = static_cast<int64_t>(static_cast<double>(uniform) *
                                       static_cast<double>(count));
    return std::ranges::find_if(
               mask, [&](bool allowed) { return allowed && before-- == 0; }) -
           mask.begin();
  }

  const at::Tensor& epsilon_;
  float spread_;
  std::vector<Action> actions_;
  std::optional<Slot> mask_;
  int64_t noise_width_;
};

}  // namespace

Slot EmitDueling(Lowering& lowering, Slot state_value, Slot advantages) {
  const int64_t width = lowering.info(advantages).width;
  const Slot output = lowering.NewSlot({width});
  lowering.Emit({.inputs = {state_value, advantages}, .outputs = {output}},
                std::make_shared<Duel>(state_value, advantages, output, width));
  return output;
}

std::pair<Slot, Slot> EmitGreedy(Lowering& lowering, Slot values,
                                 std::optional<Slot> mask) {
  const Slot action = lowering.NewSlot({}, at::kLong);
  const Slot chosen = lowering.NewSlot({1});
  lowering.Emit(
      {.inputs = mask ? std::vector{values, *mask} : std::vector{values},
       .outputs = {action, chosen}},
      std::make_shared<Greedy>(values, mask, action, chosen,
                               lowering.info(values).width));
  return {action, chosen};
}

std::vector<Slot> EmitEpsilonGreedy(Lowering& lowering,
                                    const at::Tensor& epsilon, double spread,
                                    const std::vector<Slot>& actions,
                                    std::vector<Spec> specs,
                                    std::optional<Slot> mask) {
  Signature signature = {
      .inputs = actions, .tensors = {&epsilon}, .noise_width = 1};
  if (mask) signature.inputs.push_back(*mask);
  std::vector<Explorer::Action> all;
  for (size_t i = 0; i < actions.size(); ++i) {
    const Slot output = lowering.NewSlot(specs[i].shape(), specs[i].dtype());
    all.push_back(
        {actions[i], output, std::move(specs[i]), lowering.info(output).width});
    signature.outputs.push_back(output);
    signature.noise_width += all.back().width;
  }
  lowering.Emit(signature,
                std::make_shared<Explorer>(epsilon, spread, std::move(all),
                                           mask, signature.noise_width));
  return signature.outputs;
}

}  // namespace tandem::internal::plan

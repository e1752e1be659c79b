#include "tandem/modules/operations/bounded_actions.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal::plan {
namespace {

struct Interval {
  float low;
  float high;

  float radius() const { return (high - low) / 2; }
};

// One for each element.
std::vector<Interval> IntervalsOf(const Spec& spec) {
  const std::vector<float> highs = ToVector<float>(spec.high());
  std::vector<Interval> intervals;
  for (const float low : ToVector<float>(spec.low()))
    intervals.push_back({low, highs[intervals.size()]});
  return intervals;
}

// With t = tanh(x):  y = low + radius (t + 1),  dx = radius (1 - t^2) dy
class SquashOperation final : public Copyable<SquashOperation> {
 public:
  SquashOperation(Slot input, Slot output, const Spec& spec)
      : input_(input), output_(output), intervals_(IntervalsOf(spec)) {}

  void Forward(const Block& block) override {
    const float* x = block.value(input_);
    float* y = block.value(output_);
    for (int64_t row = 0, at = 0; row < block.rows; ++row) {
      for (const Interval& own : intervals_) {
        y[at] = std::clamp(own.low + (std::tanh(x[at]) + 1) * own.radius(),
                           own.low, own.high);
        ++at;
      }
    }
  }

  void Backward(const Block& block) override {
    const float* x = block.value(input_);
    const float* dy = block.gradient(output_);
    float* dx = block.gradient(input_);
    for (int64_t row = 0, at = 0; row < block.rows; ++row) {
      for (const Interval& own : intervals_) {
        const float t = std::tanh(x[at]);
        dx[at] += own.radius() * (1 - t * t) * dy[at];
        ++at;
      }
    }
  }

 private:
  Slot input_;
  Slot output_;
  std::vector<Interval> intervals_;
};

// y = clamp(x + noise, low, high), and dx = dy where that clamp does nothing.
// As in Spec::Project, NaN counts as 0.
class NoiseOperation final : public Copyable<NoiseOperation> {
 public:
  struct Action {
    Slot input;
    Slot output;
    std::vector<Interval> intervals;
    // Its first, in a row of noise.
    int64_t column;
  };

  NoiseOperation(const at::Tensor& sigma, double clip, bool relative,
                 std::vector<Action> actions, int64_t width)
      : sigma_(sigma),
        clip_(static_cast<float>(clip)),
        relative_(relative),
        actions_(std::move(actions)),
        width_(width) {}

  void Draw(Rng& rng, const DrawnRows& chunk, float* noise) const override {
    const int64_t rows = chunk.rows;
    const float sigma = *sigma_.const_data_ptr<float>();
    ForEachElement(rows, [&](const Action& /*action*/, const Interval& own,
                             int64_t /*at*/, int64_t in_noise) {
      noise[in_noise] = std::clamp(rng.Normal() * sigma, -clip_, clip_) *
                        (relative_ ? own.radius() : 1);
    });
  }

  void Forward(const Block& block) override {
    ForEachElement(block.rows, [&](const Action& action, const Interval& own,
                                   int64_t at, int64_t in_noise) {
      float y = block.value(action.input)[at];
      if (block.noise != nullptr) {
        y = std::clamp(std::isnan(y) ? 0 : y + block.noise[in_noise], own.low,
                       own.high);
      }
      block.value(action.output)[at] = y;
    });
  }

  void Backward(const Block& block) override {
    ForEachElement(
        block.rows, [&](const Action& action, const Interval& /*own*/,
                        int64_t at, int64_t in_noise) {
          const float* dy = block.gradient(action.output);
          float* dx = block.gradient(action.input);
          if (dy == nullptr || dx == nullptr) return;
          if (block.noise == nullptr ||
              block.value(action.input)[at] + block.noise[in_noise] ==
                  block.value(action.output)[at])
            dx[at] += dy[at];
        });
  }

 private:
  // In the order in which the module draws.
  template <typename Visit>
  void ForEachElement(int64_t rows, Visit visit) const {
    for (const Action& action : actions_) {
      for (int64_t row = 0, at = 0; row < rows; ++row) {
        for (int64_t in_noise = row * width_ + action.column;
             const Interval& own : action.intervals)
          visit(action, own, at++, in_noise++);
      }
    }
  }

  const at::Tensor& sigma_;
  float clip_;
  bool relative_;
  std::vector<Action> actions_;
  int64_t width_;
};

}  // namespace

Slot EmitSquash(Lowering& lowering, Slot input, const Spec& spec) {
  const Slot output = lowering.NewSlot(spec.shape());
  lowering.Emit({.inputs = {input}, .outputs = {output}},
                std::make_shared<SquashOperation>(input, output, spec));
  return output;
}

std::vector<Slot> EmitGaussianNoise(Lowering& lowering, const at::Tensor& sigma,
                                    double clip, bool relative,
                                    const std::vector<Slot>& actions,
                                    const std::vector<Spec>& specs) {
  Signature signature = {.inputs = actions, .tensors = {&sigma}};
  std::vector<NoiseOperation::Action> all;
  for (size_t i = 0; i < actions.size(); ++i) {
    const Slot output =
        signature.outputs.emplace_back(lowering.NewSlot(specs[i].shape()));
    all.push_back(
        {actions[i], output, IntervalsOf(specs[i]), signature.noise_width});
    signature.noise_width += lowering.info(output).width;
  }
  lowering.Emit(signature, std::make_shared<NoiseOperation>(
                               sigma, clip, relative, std::move(all),
                               signature.noise_width));
  return signature.outputs;
}

}  // namespace tandem::internal::plan

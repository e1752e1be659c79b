#include "tandem/modules/operations/normal.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tandem/kernels/arrays.h"

namespace tandem::internal::plan {
namespace {

// Remembers each column's last logarithm, since a learned scale is the same in
// all rows.
class Logarithms {
 public:
  explicit Logarithms(int64_t width) : known_(width, {1, 0}) {}

  float operator()(int64_t column, float x) {
    auto& [argument, logarithm] = known_[column];
    if (x != argument) logarithm = std::log(argument = x);
    return logarithm;
  }

 private:
  std::vector<std::pair<float, float>> known_;
};

float OrZero(const float* gradient, int64_t at) {
  return gradient == nullptr ? 0 : gradient[at];
}

void AddAt(float* gradient, int64_t at, float term) {
  if (gradient != nullptr) gradient[at] += term;
}

// With x = loc + scale z for the noise z, and t = tanh(x), or without the
// squash action = x and t = 0:
//
//   action = centre + radius t
//   log_prob = sum(-z^2 / 2 - log(scale sqrt(2 pi)) - log(radius (1 - t^2)))
//   dx = radius (1 - t^2) d action + 2 t d log_prob
//   d loc = dx,  d scale = z dx - d log_prob / scale
class NormalDraw final : public Copyable<NormalDraw> {
 public:
  NormalDraw(const Normals& in, const Sampled& out, int64_t width,
             std::vector<kernels::Squash> squashes)
      : in_(in),
        out_(out),
        width_(width),
        squashes_(std::move(squashes)),
        logarithms_(width) {}

  void Draw(Rng& rng, const DrawnRows& chunk, float* noise) const override {
    const int64_t rows = chunk.rows;
    std::generate_n(noise, rows * width_, [&] { return rng.Normal(); });
  }

  void Forward(const Block& block) override {
    const float* loc = block.value(in_.loc);
    const float* scale = block.value(in_.scale);
    float* action = block.value(out_.action);
    float* tanh = SavedForBackward(tanh_, block, width_);
    for (int64_t row = 0, at = 0; row < block.rows; ++row) {
      float sum = 0;
      for (int64_t i = 0; i < width_; ++i, ++at) {
        const float z = OrZero(block.noise, at);
        const float x =
            block.noise == nullptr ? loc[at] : loc[at] + scale[at] * z;
        if (squashes_.empty()) {
          action[at] = x;
          // As a later score finds it, from the rounded action.
          sum += kernels::NormalLogDensity((x - loc[at]) / scale[at],
                                           logarithms_(i, scale[at]));
          continue;
        }
        const kernels::Squash::Image image = squashes_[i](x);
        action[at] = image.value;
        tanh[at] = image.tanh;
        sum += kernels::NormalLogDensity(z, logarithms_(i, scale[at])) -
               image.log_jacobian;
      }
      block.value(out_.log_prob)[row] = sum;
    }
  }

  void Backward(const Block& block) override {
    const float* scale = block.value(in_.scale);
    const float* tanh = SavedForBackward(tanh_, block, width_);
    const float* by_action = block.gradient(out_.action);
    float* for_loc = block.gradient(in_.loc);
    float* for_scale = block.gradient(in_.scale);
    for (int64_t row = 0, at = 0; row < block.rows; ++row) {
      const float by_log_prob = OrZero(block.gradient(out_.log_prob), row);
      for (int64_t i = 0; i < width_; ++i, ++at) {
        float dx = OrZero(by_action, at);
        if (!squashes_.empty()) {
          dx = dx * squashes_[i].radius() * (1 - tanh[at] * tanh[at]) +
               2 * tanh[at] * by_log_prob;
        }
        AddAt(for_loc, at, dx);
        AddAt(for_scale, at,
              OrZero(block.noise, at) * dx - by_log_prob / scale[at]);
      }
    }
  }

 private:
  Normals in_;
  Sampled out_;
  int64_t width_;
  std::vector<kernels::Squash> squashes_;
  Logarithms logarithms_;
  kernels::Floats tanh_;
};

// With z = (action - loc) / scale:
//
//   log_prob = sum(-z^2 / 2 - log(scale sqrt(2 pi)))
//   entropy = sum(1 / 2 + log(scale sqrt(2 pi)))
//   d loc = z d log_prob / scale
//   d scale = ((z^2 - 1) d log_prob + d entropy) / scale
class NormalScore final : public Copyable<NormalScore> {
 public:
  NormalScore(const Normals& in, Slot action, const Score& out, int64_t width)
      : in_(in),
        action_(action),
        out_(out),
        width_(width),
        logarithms_(width) {}

  void Forward(const Block& block) override {
    const float* loc = block.value(in_.loc);
    const float* scale = block.value(in_.scale);
    const float* action = block.value(action_);
    float* log_probs = block.value(out_.log_prob);
    float* entropies = block.value(out_.entropy);
    for (int64_t row = 0, at = 0; row < block.rows; ++row) {
      float log_prob = 0;
      float entropy = 0;
      for (int64_t i = 0; i < width_; ++i, ++at) {
        const float log_scale = logarithms_(i, scale[at]);
        log_prob += kernels::NormalLogDensity(
            (action[at] - loc[at]) / scale[at], log_scale);
        entropy += log_scale + kernels::kHalfLogTwoPi + 0.5F;
      }
      log_probs[row] = log_prob;
      entropies[row] = entropy;
    }
  }

  void Backward(const Block& block) override {
    const float* loc = block.value(in_.loc);
    const float* scale = block.value(in_.scale);
    const float* action = block.value(action_);
    const float* by_log_prob = block.gradient(out_.log_prob);
    const float* by_entropy = block.gradient(out_.entropy);
    float* for_loc = block.gradient(in_.loc);
    float* for_scale = block.gradient(in_.scale);
    for (int64_t row = 0, at = 0; row < block.rows; ++row) {
      const float own = OrZero(by_log_prob, row);
      for (int64_t i = 0; i < width_; ++i, ++at) {
        const float precision = 1 / scale[at];
        const float z = (action[at] - loc[at]) * precision;
        AddAt(for_loc, at, own * z * precision);
        AddAt(for_scale, at,
              (own * (z * z - 1) + OrZero(by_entropy, row)) * precision);
      }
    }
  }

 private:
  Normals in_;
  Slot action_;
  Score out_;
  int64_t width_;
  Logarithms logarithms_;
};

// scale = exp(log_scale), and d log_scale = the sum of scale d scale over rows.
class LearnedScaleOperation final : public Copyable<LearnedScaleOperation> {
 public:
  LearnedScaleOperation(const at::Tensor& log_scale, Slot output)
      : log_scale_(log_scale),
        output_(output),
        width_(log_scale.numel()),
        scale_(width_) {}

  void Start(bool /*trainable*/) override {
    std::ranges::transform(
        std::span(log_scale_.const_data_ptr<float>(), width_), scale_.begin(),
        [](float x) { return std::exp(x); });
    sums_.assign(width_, 0);
  }

  void Forward(const Block& block) override {
    kernels::CopyMatrix(scale_.data(), 0, block.rows, width_,
                        block.value(output_), width_);
  }

  void Backward(const Block& block) override {
    if (block.to_parameters) {
      kernels::AddMatrix(block.gradient(output_), width_, block.rows, width_,
                         sums_.data(), 0);
    }
  }

  void AddGradients() const override {
    float* gradient = GradientOf(log_scale_);
    for (int64_t i = 0; i < width_; ++i)
      AddAt(gradient, i, scale_[i] * sums_[i]);
  }

 private:
  const at::Tensor& log_scale_;
  Slot output_;
  int64_t width_;
  std::vector<float> scale_;
  std::vector<float> sums_;
};

// loc = the first half, and scale = exp(clamp(the second)), whose gradient is
// scale d scale where the clamp does nothing.
class SplitOperation final : public Copyable<SplitOperation> {
 public:
  SplitOperation(Slot both, const Normals& out, int64_t width)
      : both_(both), out_(out), width_(width) {}

  void Forward(const Block& block) override {
    const float* both = block.value(both_);
    // NOLINTNEXTLINE(misc-const-correctness): it is written through.
    float* loc = block.value(out_.loc);
    // NOLINTNEXTLINE(misc-const-correctness): it is written through.
    float* scale = block.value(out_.scale);
    for (int64_t row = 0; row < block.rows; ++row, both += 2 * width_) {
      for (int64_t i = 0; i < width_; ++i) {
        *loc++ = both[i];
        *scale++ = std::exp(std::clamp(both[width_ + i], kernels::kMinLogScale,
                                       kernels::kMaxLogScale));
      }
    }
  }

  void Backward(const Block& block) override {
    const float* both = block.value(both_);
    const float* scale = block.value(out_.scale);
    const float* by_loc = block.gradient(out_.loc);
    const float* by_scale = block.gradient(out_.scale);
    float* gradient = block.gradient(both_);
    for (int64_t row = 0, at = 0; row < block.rows;
         ++row, both += 2 * width_, gradient += 2 * width_) {
      for (int64_t i = 0; i < width_; ++i, ++at) {
        gradient[i] += OrZero(by_loc, at);
        if (both[width_ + i] >= kernels::kMinLogScale &&
            both[width_ + i] <= kernels::kMaxLogScale)
          gradient[width_ + i] += scale[at] * OrZero(by_scale, at);
      }
    }
  }

 private:
  Slot both_;
  Normals out_;
  int64_t width_;
};

}  // namespace

Sampled EmitDraw(Lowering& lowering, const Normals& normals,
                 at::IntArrayRef shape, std::vector<kernels::Squash> squashes) {
  const int64_t width = lowering.info(normals.loc).width;
  const Sampled drawn = {lowering.NewSlot(shape), lowering.NewSlot({})};
  lowering.Emit(
      {.inputs = {normals.loc, normals.scale},
       .outputs = {drawn.action, drawn.log_prob},
       .noise_width = width},
      std::make_shared<NormalDraw>(normals, drawn, width, std::move(squashes)));
  return drawn;
}

Score EmitScore(Lowering& lowering, const Normals& normals, Slot action) {
  const Score score = {lowering.NewSlot({}), lowering.NewSlot({})};
  lowering.Emit({.inputs = {normals.loc, normals.scale, action},
                 .outputs = {score.log_prob, score.entropy}},
                std::make_shared<NormalScore>(normals, action, score,
                                              lowering.info(action).width));
  return score;
}

Slot EmitLearnedScale(Lowering& lowering, const at::Tensor& log_scale) {
  const Slot output = lowering.NewSlot(log_scale.sizes());
  lowering.Emit({.outputs = {output}, .tensors = {&log_scale}},
                std::make_shared<LearnedScaleOperation>(log_scale, output));
  return output;
}

Normals EmitSplit(Lowering& lowering, Slot both) {
  const int64_t width = lowering.info(both).width / 2;
  const Normals halves = {lowering.NewSlot({width}), lowering.NewSlot({width})};
  lowering.Emit({.inputs = {both}, .outputs = {halves.loc, halves.scale}},
                std::make_shared<SplitOperation>(both, halves, width));
  return halves;
}

}  // namespace tandem::internal::plan

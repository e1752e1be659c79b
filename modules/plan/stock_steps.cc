#include "tandem/modules/plan/stock_steps.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "tandem/kernels/action_values.h"
#include "tandem/kernels/categorical.h"
#include "tandem/kernels/normal.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/modules/plan/stages.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal {
namespace {

// A module's inputs and then its outputs, in a collector's buffers.
class Buffers {
 public:
  Buffers(const TensorDictModule& module, const TensorDict& steps) {
    for (const auto* keys : {&module.in_keys(), &module.out_keys()}) {
      for (const Key& key : *keys) all_.push_back(steps.Get(key, at::Tensor()));
    }
  }

  // The last dim of one, or 0 if it has none beside those of the batch.
  int64_t width(size_t i) const {
    return all_[i].defined() && all_[i].dim() == 3 ? all_[i].size(2) : 0;
  }

  // Whether there are so many, each plain and of its width. All are float32,
  // but for the one at `index`.
  bool Are(const std::vector<int64_t>& widths,
           std::optional<size_t> index = std::nullopt) const {
    if (all_.size() != widths.size() || widths.front() == 0) return false;
    for (size_t i = 0; i < all_.size(); ++i) {
      if (!all_[i].defined() || width(i) != widths[i] ||
          all_[i].dim() != (widths[i] == 0 ? 2 : 3) ||
          !(i == index ? IsDense<int64_t>(all_[i]) : IsDense<float>(all_[i]))) {
        return false;
      }
    }
    return true;
  }

  RawSteps<float> floats(size_t i) const { return RawSteps<float>(all_[i]); }
  RawSteps<int64_t> indices(size_t i) const {
    return RawSteps<int64_t>(all_[i]);
  }

 private:
  std::vector<at::Tensor> all_;
};

// Returns false, having drawn nothing, if it cannot do the step.
using RawStep = std::function<bool(int64_t t, const Context& context)>;

std::optional<Rng> StreamFor(const Context& context) {
  if (context.actions == ActionMode::kDeterministic) return std::nullopt;
  return context.NewStream();
}

RawStep CategoricalStep(const Buffers& buffers) {
  const int64_t width = buffers.width(0);
  if (!buffers.Are({width, 0, 0}, 1)) return nullptr;
  return [width, logits = buffers.floats(0), actions = buffers.indices(1),
          scores = buffers.floats(2)](int64_t t, const Context& context) {
    std::optional<Rng> rng = StreamFor(context);
    kernels::PickCategories(logits[t].data(), width, rng ? &*rng : nullptr,
                            actions[t], scores[t].data());
    return true;
  };
}

// Without `squashes`, it is a plain normal.
void DrawNormals(const float* loc, const float* scale, int64_t width,
                 std::span<const kernels::Squash> squashes,
                 std::optional<Rng> rng, float* action,
                 std::span<float> scores) {
  for (float& score : scores) {
    score = 0;
    for (int64_t i = 0; i < width; ++i, ++loc, ++scale, ++action) {
      *action = rng ? *loc + *scale * rng->Normal() : *loc;
      score += kernels::NormalLogDensity((*action - *loc) / *scale,
                                         std::log(*scale));
      if (squashes.empty()) continue;
      const kernels::Squash::Image image = squashes[i](*action);
      *action = image.value;
      score -= image.log_slope;
    }
  }
}

// `squashes` is nothing for a plain normal.
RawStep NormalStep(
    const Buffers& buffers,
    const std::optional<std::vector<kernels::Squash>>& squashes) {
  const int64_t width = buffers.width(0);
  if (!buffers.Are({width, width, width, 0}) ||
      (squashes && std::ssize(*squashes) != width)) {
    return nullptr;
  }
  return [width, loc = buffers.floats(0), scale = buffers.floats(1),
          actions = buffers.floats(2), scores = buffers.floats(3),
          own = squashes.value_or(std::vector<kernels::Squash>())](
             int64_t t, const Context& context) {
    DrawNormals(loc[t].data(), scale[t].data(), width, own, StreamFor(context),
                actions[t].data(), scores[t]);
    return true;
  };
}

RawStep LearnedScaleStep(const Buffers& buffers,
                         const TensorDictModule& module) {
  const int64_t width = buffers.width(0);
  if (!buffers.Are({width, width})) return nullptr;
  return [width, &module, scales = buffers.floats(1)](
             int64_t t, const Context& /*context*/) {
    const float* logarithms = LogScalesOf(module, width);
    if (logarithms == nullptr) return false;
    const std::span<float> scale = scales[t];
    for (int64_t i = 0; i < std::ssize(scale); ++i)
      scale[i] = i < width ? std::exp(logarithms[i]) : scale[i - width];
    return true;
  };
}

RawStep SplitStep(const Buffers& buffers) {
  const int64_t width = buffers.width(1);
  if (!buffers.Are({2 * width, width, width})) return nullptr;
  return [width, both = buffers.floats(0), loc = buffers.floats(1),
          scale = buffers.floats(2)](int64_t t, const Context& /*context*/) {
    for (int64_t row = 0; row < std::ssize(loc[t]); row += width) {
      for (int64_t i = 0; i < width; ++i) {
        loc[t][row + i] = both[t][2 * row + i];
        scale[t][row + i] =
            std::exp(std::clamp(both[t][2 * row + width + i],
                                kernels::kMinLogScale, kernels::kMaxLogScale));
      }
    }
    return true;
  };
}

RawStep DuelingStep(const Buffers& buffers) {
  const int64_t width = buffers.width(1);
  if (!buffers.Are({1, width, width}) || width == 0) return nullptr;
  return [width, states = buffers.floats(0), advantages = buffers.floats(1),
          values = buffers.floats(2)](int64_t t, const Context& /*context*/) {
    kernels::CombineDuel(states[t], advantages[t].data(), width,
                         values[t].data());
    return true;
  };
}

RawStep GreedyStep(const Buffers& buffers) {
  const int64_t width = buffers.width(0);
  if (!buffers.Are({width, 0, 1}, 1)) return nullptr;
  return [width, values = buffers.floats(0), actions = buffers.indices(1),
          chosen = buffers.floats(2)](int64_t t, const Context& /*context*/) {
    for (int64_t row = 0; row < std::ssize(actions[t]); ++row) {
      const std::span<const float> own = values[t].subspan(row * width, width);
      actions[t][row] = kernels::Best(own);
      chosen[t][row] = own[actions[t][row]];
    }
    return true;
  };
}

RawStep RawStepOf(const TensorDictModule& module, const Buffers& buffers) {
  switch (PartsOf(module).stock) {
    case Stock::kCategorical:
      return CategoricalStep(buffers);
    case Stock::kNormal:
      return NormalStep(buffers, std::nullopt);
    case Stock::kTanhNormal:
      return NormalStep(buffers, SquashesOf(module));
    case Stock::kLearnedScale:
      return LearnedScaleStep(buffers, module);
    case Stock::kSplitLocScale:
      return SplitStep(buffers);
    case Stock::kDueling:
      return DuelingStep(buffers);
    case Stock::kGreedy:
      return GreedyStep(buffers);
    default:
      return nullptr;
  }
}

}  // namespace

StepFunction BindStock(const TensorDictModule& module, const TensorDict& steps,
                       StepFunction general) {
  RawStep raw = RawStepOf(module, Buffers(module, steps));
  if (raw == nullptr) return general;
  return [raw = std::move(raw), general = std::move(general)](
             int64_t t, const Context& context) {
    if (!KernelsEnabled() || !raw(t, context)) general(t, context);
  };
}

}  // namespace tandem::internal

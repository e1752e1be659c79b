#include "tandem/envs/transforms/history.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/zeros_like.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/core/step_slots.h"
#include "tandem/envs/transforms/keyed.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/specs/step_keys.h"

namespace tandem {
namespace {

// Keeps one entry, `output`, that each step works out from its last value and
// from `input`.
class History : public Transform, public internal::Staged {
 public:
  EnvSpecs TransformSpecs(EnvSpecs specs) final {
    const Spec input = internal::PartWith(specs, input_)[input_];
    if (output_ != input_) internal::WarnIfReplaces(specs, output_);
    blank_ = input.Zero();
    specs.observation.Set(output_, OutputSpec(input));
    internal::PassOnCentral(specs, input_, output_);
    state_ = specs.observation[output_].Zero();
    return specs;
  }

  // A sum of rewards is only bookkeeping.
  bool Uses(const Key& key) const final {
    return key == output_ || (key == input_ && key != Key("reward"));
  }

  TensorDict Forward(TensorDict data, const Context& /*context*/) final {
    if (!data.Contains("next")) {
      return data.Contains(input_) ? data.Set(output_, Start(data.Get(input_)))
                                   : data;
    }
    TORCH_CHECK(data.batch_dims() > 0 && data.batch_size().back() > 0,
                "this transform needs a rollout, whose last batch dim is time, "
                "not the batch size ",
                data.batch_size());
    const int64_t time = data.batch_dims() - 1;
    const at::Tensor inputs = data.Get(internal::Next(input_));
    const at::Tensor starts = Start(data.Get(input_, inputs));
    const at::Tensor done = data.Get({"next", "done"});
    std::vector<at::Tensor> before;
    std::vector<at::Tensor> after;
    for (int64_t t = 0; t < inputs.size(time); ++t) {
      const at::Tensor start = starts.select(time, t);
      before.push_back(
          t == 0 ? start
                 : internal::WhereRows(done.select(time, t - 1).squeeze(-1),
                                       start, after.back()));
      after.push_back(Advance(before.back(), inputs.select(time, t)));
    }
    return data.Set(output_, at::stack(before, time))
        .Set(internal::Next(output_), at::stack(after, time));
  }

  TensorDict Step(const TensorDict& /*input*/, TensorDict next,
                  const Context& /*context*/) override {
    state_ = Advance(state_, next.Get(input_));
    return next.Set(output_, state_);
  }

  TensorDict Reset(const at::Tensor& mask, TensorDict observation,
                   const Context& /*context*/) final {
    state_ = internal::WhereRows(mask, Start(observation.Get(input_, blank_)),
                                 state_);
    return observation.Set(output_, state_);
  }

  TensorDict Save() const final { return TensorDict().Set("state", state_); }

  void Load(const TensorDict& state) final {
    const at::Tensor saved = state.Get("state");
    TORCH_CHECK(saved.sizes() == state_.sizes(), "the snapshot of ", output_,
                " has the shape ", saved.sizes(), ", not ", state_.sizes());
    state_ = saved.to(state_.options());
  }

  bool Extend(internal::Stage& stage) override {
    const at::Tensor own = internal::BufferLike(state_);
    stage.AfterStep(
        [this, own, advance = RawAdvance(stage.next.Get(input_), own)] {
          internal::Adopt(state_, own);
          advance();
        });
    stage.AfterReset([this, own, input = stage.fresh.Get(input_, blank_)](
                         internal::Stage::Mask mask) {
      internal::Adopt(state_, own);
      RawStart(mask, input, own);
    });
    stage.next.Set(output_, own);
    stage.fresh.Set(output_, own);
    return true;
  }

 protected:
  History(Key input, Key output)
      : input_(std::move(input)), output_(std::move(output)) {}

 private:
  virtual Spec OutputSpec(const Spec& input) const = 0;

  // An input that a reset does not give, such as the reward, comes only for its
  // shape.
  virtual at::Tensor Start(const at::Tensor& input) const = 0;
  virtual at::Tensor Advance(const at::Tensor& state,
                             const at::Tensor& input) const = 0;

  // The same within a stage's tensors.
  virtual void RawStart(internal::Stage::Mask mask, const at::Tensor& /*input*/,
                        const at::Tensor& state) const {
    internal::CopyMaskedRows(mask, nullptr, state.data_ptr(), state.nbytes());
  }
  virtual internal::Stage::Task RawAdvance(const at::Tensor& input,
                                           const at::Tensor& state) const = 0;

  Key input_;
  Key output_;
  at::Tensor blank_;
  at::Tensor state_;
};

class Steps final : public History {
 public:
  explicit Steps(std::optional<int64_t> limit)
      : History("done", "step_count"), limit_(limit) {}

  TensorDict Step(const TensorDict& input, TensorDict next,
                  const Context& context) override {
    next = History::Step(input, std::move(next), context);
    if (!limit_) return next;
    const at::Tensor over = next.Get("step_count").ge(*limit_);
    for (const char* flag : {"truncated", "done"}) {
      next.Set(flag,
               next.Get(flag).logical_or(over.to(next.Get(flag).device())));
    }
    return next;
  }

  bool Extend(internal::Stage& stage) override {
    History::Extend(stage);
    if (!limit_) return true;
    stage.HideComingReset();
    for (const char* flag : {"truncated", "done"}) {
      const at::Tensor from = stage.next[flag];
      const at::Tensor to = internal::BufferLike(from);
      stage.AfterStep([from, to, counts = stage.next["step_count"],
                       limit = *limit_] {
        std::ranges::transform(
            internal::SpanOf<bool>(from), internal::SpanOf<int64_t>(counts),
            to.data_ptr<bool>(),
            [limit](bool set, int64_t count) { return set || count >= limit; });
      });
      stage.next.Set(flag, to);
    }
    return true;
  }

 private:
  Spec OutputSpec(const Spec& input) const override {
    const at::Tensor zeros = input.Zero().to(at::kLong);
    return Bounded(
        zeros, zeros.add(limit_.value_or(std::numeric_limits<int64_t>::max())));
  }
  at::Tensor Start(const at::Tensor& input) const override {
    return at::zeros_like(input, at::kLong);
  }
  at::Tensor Advance(const at::Tensor& state,
                     const at::Tensor& /*input*/) const override {
    return state.add(1);
  }
  internal::Stage::Task RawAdvance(const at::Tensor& /*input*/,
                                   const at::Tensor& state) const override {
    return [counts = internal::SpanOf<int64_t>(state)] {
      for (int64_t& count : counts) ++count;
    };
  }

  std::optional<int64_t> limit_;
};

class Total final : public History {
 public:
  Total(const Key& input, const Key& output) : History(input, output) {
    TORCH_CHECK(input != output,
                "RewardSum needs a key of its own for the sum of ", input);
  }

 private:
  Spec OutputSpec(const Spec& input) const override {
    return Unbounded(input.shape(), input.Zero().options());
  }
  at::Tensor Start(const at::Tensor& input) const override {
    return at::zeros_like(input);
  }
  at::Tensor Advance(const at::Tensor& state,
                     const at::Tensor& input) const override {
    return state.add(input);
  }
  internal::Stage::Task RawAdvance(const at::Tensor& input,
                                   const at::Tensor& state) const override {
    if (state.scalar_type() != at::kFloat)
      return [input, state] { state.add_(input); };
    return internal::FloatTask(input, state,
                               [sums = internal::SpanOf<float>(state)](
                                   float x, size_t i) { return sums[i] + x; });
  }
};

class Frames final : public History {
 public:
  Frames(const Key& input, const Key& output, int64_t frames, int64_t dim)
      : History(input, output), frames_(frames), dim_(dim) {}

 private:
  Spec OutputSpec(const Spec& input) const override {
    TORCH_CHECK(-dim_ < std::ssize(input.shape()),
                "cannot join frames along dim ", dim_, " of ", input,
                ", whose first dim is the batch");
    return internal::Between(Start(input.low()), Start(input.high()));
  }
  at::Tensor Start(const at::Tensor& input) const override {
    return at::cat(std::vector(frames_, input), dim_);
  }
  at::Tensor Advance(const at::Tensor& state,
                     const at::Tensor& input) const override {
    return at::cat({state.slice(dim_, input.size(dim_)), input}, dim_);
  }

  // The state is runs of `frames_` pieces, each of which has so many bytes.
  size_t PieceOf(const at::Tensor& input) const {
    return c10::multiply_integers(input.sizes().slice(input.dim() + dim_)) *
           input.itemsize();
  }
  void RawStart(internal::Stage::Mask mask, const at::Tensor& input,
                const at::Tensor& state) const override {
    const size_t piece = PieceOf(input);
    const size_t row_bytes = input.nbytes() / mask.size();
    const auto* from = static_cast<const char*>(input.const_data_ptr());
    auto* to = static_cast<char*>(state.data_ptr());
    for (size_t at = 0; at < mask.size() * row_bytes; at += piece) {
      for (int64_t frame = 0; mask[at / row_bytes] && frame < frames_; ++frame)
        std::copy_n(from + at, piece, to + at * frames_ + frame * piece);
    }
  }
  internal::Stage::Task RawAdvance(const at::Tensor& input,
                                   const at::Tensor& state) const override {
    return [input, state, piece = PieceOf(input), frames = frames_] {
      const auto* from = static_cast<const char*>(input.const_data_ptr());
      auto* to = static_cast<char*>(state.data_ptr());
      for (const char* end = from + input.nbytes(); from < end; from += piece) {
        to = std::copy_n(from, piece,
                         std::copy(to + piece, to + frames * piece, to));
      }
    };
  }

  int64_t frames_;
  int64_t dim_;
};

}  // namespace

TransformPtr StepCounter(std::optional<int64_t> max_steps) {
  TORCH_CHECK(max_steps.value_or(1) > 0, "a step limit must be positive, not ",
              max_steps.value_or(1));
  return std::make_shared<Steps>(max_steps);
}

TransformPtr RewardSum(const Key& reward, const Key& sum) {
  return std::make_shared<Total>(reward, sum);
}

TransformPtr CatFrames(int64_t frames, int64_t dim, const TransformKeys& keys) {
  TORCH_CHECK(
      frames > 0 && dim < 0,
      "CatFrames needs a positive number of frames and a negative dim, not ",
      frames, " and ", dim);
  const TransformKeys named = internal::OutwardKeys(keys, "observation");
  std::vector<TransformPtr> each;
  each.reserve(named.in_keys.size());
  for (size_t i = 0; i < named.in_keys.size(); ++i) {
    each.push_back(std::make_shared<Frames>(named.in_keys[i], named.out_keys[i],
                                            frames, dim));
  }
  return Compose(std::move(each));
}

}  // namespace tandem

#include "tandem/envs/transforms/stepping.h"

#include <ATen/ops/ones_like.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tandem/envs/core/info_log.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/core/step_slots.h"
#include "tandem/envs/transforms/keyed.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem {
namespace {

// Takes back what these rows have reported since the log had `size` bytes.
void DropInfo(const Context& context, size_t size, const at::Tensor& rows) {
  internal::InfoLog* const log = context.info;
  if (log == nullptr || log->bytes().size() == size) return;
  const std::string newer(log->bytes().substr(size));
  const std::vector<uint8_t> dropped = internal::ToVector<uint8_t>(rows);
  log->Truncate(size);
  internal::InfoLog::ForEach(newer, [&](const internal::InfoLog::Entry& entry) {
    if (dropped.at(entry.row - context.first_row) == 0) log->Add(entry);
  });
}

class Repeat final : public Transform, public internal::Staged {
 public:
  explicit Repeat(int64_t frames) : frames_(frames) {}

  bool Uses(const Key& key) const override {
    return std::ranges::count(rewards_, key) > 0;
  }

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    observations_ = internal::KeysOf({specs.observation});
    rewards_ = internal::KeysOf({specs.reward});
    for (const auto& [key, spec] : specs.reward.Leaves())
      specs.reward.Set(key, Unbounded(spec.shape(), spec.Zero().options()));
    return specs;
  }

  TensorDict Run(const TensorDict& input, InnerStep inner,
                 const Context& context) override {
    TensorDict result = inner(input);
    for (int64_t frame = 1; frame < frames_; ++frame) {
      const at::Tensor ended = result.Get("done").squeeze(-1);
      if (ended.all().item<bool>()) break;
      const size_t reported =
          context.info == nullptr ? 0 : context.info->bytes().size();
      TensorDict next =
          inner(input.ShallowCopy().Update(result.Select(observations_)));
      DropInfo(context, reported, ended);
      for (const Key& key : rewards_)
        next.Set(key, next.Get(key).add(result.Get(key)));
      for (const auto& [key, value] : next.Leaves())
        result.Set(key, internal::WhereRows(ended, result.Get(key), value));
    }
    return result;
  }

  bool Extend(internal::Stage& stage) override {
    const TensorDict result = stage.next.Apply(internal::BufferLike);
    std::vector<Entry> entries;
    for (const auto& [key, from] : stage.next.Leaves()) {
      entries.push_back({from, result.Get(key), internal::Has(rewards_, key)});
      if (entries.back().summed && from.scalar_type() != at::kFloat)
        return false;
    }
    stage.HideComingReset();
    stage.step = [this, inner = std::move(stage.step), entries, result,
                  done = result["done"],
                  going = internal::BufferLike(result["done"])](
                     internal::Stage::Input input, const Context& context) {
      inner(input, context);
      for (const Entry& entry : entries) {
        std::copy_n(static_cast<const char*>(entry.from.const_data_ptr()),
                    entry.to.nbytes(), static_cast<char*>(entry.to.data_ptr()));
      }
      const std::span<bool> rows = internal::SpanOf<bool>(going);
      for (int64_t frame = 1; frame < frames_; ++frame) {
        std::ranges::transform(internal::SpanOf<bool>(done), rows.begin(),
                               std::logical_not());
        if (std::ranges::count(rows, true) == 0) break;
        const size_t reported =
            context.info == nullptr ? 0 : context.info->bytes().size();
        inner(
            [&] {
              return input().ShallowCopy().Update(
                  result.Select(observations_).Clone());
            },
            context);
        DropInfo(context, reported, done);
        for (const Entry& entry : entries) entry.Take(rows);
      }
    };
    stage.next = result;
    return true;
  }

 private:
  // One of a stage's outputs.
  struct Entry {
    at::Tensor from;
    at::Tensor to;
    bool summed;

    void Take(std::span<const bool> rows) const {
      if (!summed) {
        internal::CopyMaskedRows(rows, from.const_data_ptr(), to.data_ptr(),
                                 to.nbytes());
        return;
      }
      const auto* terms = from.const_data_ptr<float>();
      auto* sums = to.data_ptr<float>();
      for (const int64_t width = to.numel() / std::ssize(rows);
           const bool going : rows) {
        for (int64_t i = 0; i < width; ++i, ++terms, ++sums)
          *sums += going ? *terms : 0;
      }
    }
  };

  int64_t frames_;
  std::vector<Key> observations_;
  std::vector<Key> rewards_;
};

// It remembers the last mask, since a transform further out may hide that from
// the input.
class Masking final : public Transform, public internal::Staged {
 public:
  Masking(Key mask, Key action)
      : mask_key_(std::move(mask)), action_key_(std::move(action)) {}

  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    TORCH_CHECK(specs.action.Has(action_key_), "cannot mask ", action_key_,
                ", since the environment's action is ", specs.action);
    mask_ = at::ones_like(
        internal::PartWith(specs, mask_key_)[mask_key_].Zero(), at::kBool);
    action_ = specs.action[action_key_].WithMask(mask_);
    // The environment may have bound the same.
    std::erase_if(specs.action_masks,
                  [&](const auto& pair) { return pair.first == action_key_; });
    specs.action_masks.emplace_back(action_key_, mask_key_);
    return specs;
  }

  TensorDict Run(const TensorDict& input, InnerStep inner,
                 const Context& /*context*/) override {
    Check(action_.WithMask(mask_).Contains(input.Get(action_key_)));
    TensorDict next = inner(input);
    // An episode's last mask may allow nothing.
    mask_ =
        internal::WhereRows(next.Get("done").squeeze(-1), at::ones_like(mask_),
                            next.Get(mask_key_).to(at::kBool));
    return next;
  }

  TensorDict Reset(const at::Tensor& rows, TensorDict observation,
                   const Context& /*context*/) override {
    mask_ = internal::WhereRows(rows, observation.Get(mask_key_).to(at::kBool),
                                mask_);
    return observation;
  }

  TensorDict Save() const override { return TensorDict().Set("mask", mask_); }
  void Load(const TensorDict& state) override {
    mask_ = state.Get("mask").to(mask_.device());
  }

  bool Uses(const Key& /*key*/) const override { return false; }

  bool Extend(internal::Stage& stage) override {
    const at::Tensor action = stage.inputs.Get(action_key_, at::Tensor());
    if (!action.defined() || action.scalar_type() != at::kLong ||
        action_.kind() == Spec::Kind::kOneHot)
      return false;
    std::vector<int64_t> counts =
        internal::ToVector<int64_t>(action_.high().add(1));
    // It may broadcast.
    if (std::reduce(counts.begin(), counts.end()) != mask_.numel())
      return false;
    const at::Tensor own = internal::BufferLike(mask_);
    stage.BeforeStep([this, own, action, counts = std::move(counts)] {
      internal::Adopt(mask_, own);
      const auto* allowed = own.const_data_ptr<bool>();
      for (size_t i = 0;
           const int64_t index : internal::SpanOf<int64_t>(action)) {
        Check(index >= 0 && index < counts[i] && allowed[index]);
        allowed += counts[i++];
      }
    });
    stage.AfterStep([own, given = stage.next.Get(mask_key_),
                     done = stage.next["done"], all = own.logical_not()] {
      internal::CopyInto(own, given);
      internal::CopyMaskedRows(internal::SpanOf<bool>(done),
                               all.const_data_ptr(), own.data_ptr(),
                               own.nbytes());
    });
    stage.AfterReset(
        [this, own, given = stage.fresh.Get(mask_key_),
         flags = internal::BufferLike(own)](internal::Stage::Mask rows) {
          internal::Adopt(mask_, own);
          internal::CopyInto(flags, given);
          internal::CopyMaskedRows(rows, flags.const_data_ptr(), own.data_ptr(),
                                   own.nbytes());
        });
    return true;
  }

 private:
  void Check(bool allowed) const {
    TORCH_CHECK(allowed, action_key_, " takes a category that ", mask_key_,
                " does not allow");
  }

  Key mask_key_;
  Key action_key_;
  Spec action_ = Categorical(1);
  at::Tensor mask_;
};

}  // namespace

TransformPtr FrameSkip(int64_t frames) {
  TORCH_CHECK(frames > 0, "FrameSkip needs at least one frame, not ", frames);
  return std::make_shared<Repeat>(frames);
}

TransformPtr ActionMask(const Key& mask, const Key& action) {
  return std::make_shared<Masking>(mask, action);
}

}  // namespace tandem

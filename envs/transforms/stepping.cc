#include "tandem/envs/transforms/stepping.h"

#include <ATen/ops/ones_like.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tandem/envs/step_layout.h"
#include "tandem/envs/transforms/keyed.h"
#include "tandem/modules/core/info_log.h"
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

class Repeat final : public Transform {
 public:
  explicit Repeat(int64_t frames) : frames_(frames) {}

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

 private:
  int64_t frames_;
  std::vector<Key> observations_;
  std::vector<Key> rewards_;
};

// It remembers the last mask, since a transform further out may hide that from
// the input.
class Masking final : public Transform {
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
    TORCH_CHECK(action_.WithMask(mask_).Contains(input.Get(action_key_)),
                action_key_, " takes a category that ", mask_key_,
                " does not allow");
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

 private:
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

#include "tandem/trainers/update/minibatches.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/captured_step.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/objectives/keys.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/core/explained_variance.h"
#include "tandem/trainers/update/model_keys.h"
#include "tandem/trainers/update/row_picker.h"

namespace tandem {
namespace {

using internal::PaddingMask;
using internal::RowPicker;

// All those that are not wholly padding, and others to make up `least`.
at::Tensor RowsWithSteps(const at::Tensor& mask, int64_t least) {
  const std::vector<uint8_t> used = internal::ToVector<uint8_t>(mask.any(1));
  int64_t missing = least - std::ranges::count(used, 1);
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < std::ssize(used); ++row) {
    if (used[row] != 0 || missing-- > 0) rows.push_back(row);
  }
  return at::tensor(rows);
}

}  // namespace

Minibatches::Minibatches(const AlgorithmInputs& inputs, const Args& section,
                         const MinibatchOptions& options)
    : learners_(inputs.learners),
      notes_(inputs.notes),
      options_(options),
      inputs_(internal::InKeysOf(inputs.model)),
      device_(inputs.model.policy->device()),
      recurrent_(internal::IsRecurrent(inputs.model)),
      count_(section.Get("minibatches", options.count, {.min = 1})),
      moments_(std::make_unique<internal::CapturedStep>(
          "the advantages' moments", device_,
          [this](const TensorDict& picked, std::span<Rng> /*rngs*/) {
            return AdvantageMoments(picked);
          },
          [] { return std::vector<at::Tensor>(); })) {
  internal::RefuseInputs(inputs.model,
                         {"advantage", "state_value", "value_target"});
  std::ranges::copy(internal::ChosenActions(*inputs.model.policy),
                    std::back_inserter(inputs_));
  inputs_.insert(inputs_.end(), {"action", internal::kActionLogProb,
                                 internal::kIsInit, PaddingMask()});

  const int64_t unroll = inputs.unroll_length;
  const int64_t frames = inputs.fewest_envs * unroll;
  const int64_t given =
      options.whole_unrolls
          ? unroll
          : section.Get("sequence_length", int64_t{0}, {.min = 0});
  if (given > 0 && unroll % given != 0) {
    section.Refuse(
        "sequence_length",
        absl::StrCat("must divide unroll_length, which is ", unroll));
  }
  if (given > 0) {
    length_ = given;
  } else if (recurrent_) {
    length_ = std::clamp<int64_t>(frames / count_, 1, unroll);
    while (unroll % length_ != 0) --length_;
  }
  if (count_ > frames / length_) {
    section.Refuse(
        "minibatches",
        absl::StrCat("is ", count_, ", but an update has only ",
                     frames / length_, length_ == 1 ? " frames" : " sequences",
                     " for a learner"));
  }
  notes_->after_update[this] = [this] { Release(); };
}

Minibatches::~Minibatches() { notes_->after_update.erase(this); }

void Minibatches::Release() {
  dealt_.clear();
  estimates_.reset();
  picked_ = TensorDict();
  if (device_.is_cpu()) arranged_.reset();
}

std::vector<Key> Minibatches::RolloutKeys() const {
  const ObjectiveKeys outcome;
  std::vector<Key> keys = {outcome.reward, outcome.done, outcome.terminated};
  for (const Key& key : inputs_)
    keys.insert(keys.end(), {key, internal::Next(key)});
  return keys;
}

void Minibatches::Start(const TensorDict& rollout, std::vector<Key> more) {
  dealt_.clear();
  estimates_.reset();
  if (rollout.Contains("value_target") && rollout.Contains("advantage")) {
    estimates_ = rollout.Select({"value_target", "advantage", PaddingMask()},
                                /*strict=*/false);
  }
  more.insert(more.end(), inputs_.begin(), inputs_.end());
  TensorDict data = rollout.Select(more, /*strict=*/false);
  if (!options_.whole_unrolls)
    data = length_ == 1 ? Reshape(data, {-1}) : Reshape(data, {-1, length_});
  if (device_.is_cpu() || arranged_ == nullptr) {
    arranged_ =
        std::make_unique<RowPicker>(device_.is_cpu() ? data : data.Clone());
  } else {
    TensorDict(arranged_->data()).UpdateInPlace(data);
  }
}

void Minibatches::Shuffle(Rng& rng) {
  TORCH_CHECK(arranged_ != nullptr, "Minibatches needs Start before Shuffle");
  const TensorDict& data = arranged_->data();
  const at::Tensor given = data.Get(PaddingMask(), at::Tensor());
  const at::Tensor mask = given.defined() ? given.cpu().flatten(1) : given;
  // A captured step needs as many each time.
  const at::Tensor order = mask.defined() && device_.is_cpu()
                               ? RowsWithSteps(mask, count_)
                               : at::arange(data.batch_size()[0], at::kLong);
  auto* rows = order.data_ptr<int64_t>();
  for (int64_t i = order.numel() - 1; i > 0; --i)
    std::swap(rows[i], rows[rng.Integer(0, i)]);
  const std::vector<at::Tensor> parts = order.tensor_split(count_);
  // Without advantages, the rows or the mask serve to count.
  TensorDict columns({data.batch_size()[0]});
  if (options_.normalize_advantage && device_.is_cpu())
    columns.Set("values", data["advantage"]);
  if (mask.defined()) columns.Set("mask", mask);
  columns = RowPicker(columns).Pick(order);
  const at::Tensor steps = columns.Get("mask", at::Tensor());
  std::vector<at::Tensor> values =
      columns.Get("values", steps.defined() ? steps : order)
          .tensor_split(count_);
  // Over all learners. A minibatch without any steps is left out.
  std::vector<double> sizes(count_, 1);
  if (steps.defined()) {
    for (size_t i = 0; const at::Tensor& own : steps.tensor_split(count_)) {
      values[i] = values[i].flatten(1).masked_select(own);
      sizes[i] = static_cast<double>(values[i].numel());
      ++i;
    }
    learners_.Sum(at::from_blob(sizes.data(), {count_}, at::kDouble));
  }
  const std::vector<Learners::Pooled> pooled =
      internal::PoolEach(learners_, values);
  dealt_.clear();
  for (int i = 0; i < count_; ++i) {
    if (sizes[i] > 0) dealt_.push_back({parts[i], pooled[i]});
  }
  index_ = picked_index_ = -1;
}

bool Minibatches::Next() { return ++index_ < std::ssize(dealt_); }

const Minibatches::Dealt& Minibatches::Current() const {
  TORCH_CHECK(index_ >= 0 && index_ < std::ssize(dealt_),
              "there is a minibatch only after Shuffle, while Next gives true");
  return dealt_[index_];
}

TensorDict Minibatches::Get() {
  // On the CPU, the next minibatch goes into the same tensors.
  return device_.is_cpu() ? Picked().Clone()
                          : Gather(internal::SentTo(Picked(), device_));
}

const TensorDict& Minibatches::Picked() {
  Current();
  Pick(index_);
  return picked_;
}

void Minibatches::Prefetch(const TensorDict& /*terms*/) {
  if (index_ + 1 < std::ssize(dealt_)) Pick(index_ + 1);
}

void Minibatches::Pick(int64_t index) {
  if (std::exchange(picked_index_, index) == index) return;
  const Dealt& dealt = dealt_[index];
  picked_ = device_.is_cpu() ? arranged_->Pick(dealt.rows)
                             : TensorDict().Set("rows", dealt.rows);
  if (!options_.normalize_advantage) return;
  if (device_.is_cpu()) {
    internal::CopyInto(picked_["advantage"],
                       dealt.pooled.Standardized(picked_["advantage"]));
    return;
  }
  const at::Tensor moments = moments_->Run(picked_)["moments"];
  learners_.Sum(moments);
  picked_.Set("moments", moments);
}

TensorDict Minibatches::Annotated(const TensorDict& terms) {
  if (const std::optional<TensorDict> all = std::exchange(estimates_, {})) {
    return internal::WithValueSums(
        terms, all->Get("value_target"), all->Get("advantage"),
        all->Get(PaddingMask(), at::Tensor()), share());
  }
  if (!terms.Contains("value_error")) return terms;
  at::Tensor mask = arranged_->data().Get(PaddingMask(), at::Tensor());
  if (mask.defined())
    mask = mask.index_select(0, internal::SentTo(Current().rows, device_));
  return internal::WithValueSums(terms, terms["value_target"],
                                 terms["value_error"], mask, share());
}

// The count, the sum, and the sum of squares.
TensorDict Minibatches::AdvantageMoments(const TensorDict& picked) const {
  const TensorDict& data = arranged_->data();
  const at::Tensor values = data["advantage"]
                                .index_select(0, picked["rows"])
                                .flatten()
                                .to(at::kDouble);
  at::Tensor terms =
      at::stack({at::ones_like(values), values, values.square()});
  if (data.Contains(PaddingMask())) {
    terms = terms.mul(
        data[PaddingMask()].index_select(0, picked["rows"]).flatten());
  }
  return TensorDict().Set("moments", terms.sum(1));
}

TensorDict Minibatches::Gather(const TensorDict& picked) const {
  if (device_.is_cpu()) return picked;
  TensorDict batch = arranged_->Pick(picked["rows"]);
  if (!picked.Contains("moments")) return batch;
  // As Learners::Pool, which leaves a single value as it is.
  const std::vector<at::Tensor> sums = picked["moments"].unbind();
  const at::Tensor mean = sums[1].div(sums[0]);
  const at::Tensor deviation =
      sums[2].sub(sums[1].mul(mean)).clamp_min(0).div(sums[0].sub(1)).sqrt();
  const at::Tensor advantage = batch["advantage"];
  return batch.Set("advantage",
                   advantage.where(sums[0].lt(2), advantage.sub(mean).div(
                                                      deviation.add(1e-8))));
}

}  // namespace tandem

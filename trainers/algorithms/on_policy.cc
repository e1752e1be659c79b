#include "tandem/trainers/algorithms/on_policy.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/ones_like.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/modules/sequential.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/algorithms/policy_checks.h"
#include "tandem/trainers/optimizer.h"

namespace tandem::internal {

namespace {

// All those that are not wholly padding, and others to make up `least`.
at::Tensor RowsWithSteps(const at::Tensor& mask, int64_t least) {
  const std::vector<uint8_t> used = ToVector<uint8_t>(mask.any(1));
  int64_t missing = least - std::ranges::count(used, 1);
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < std::ssize(used); ++row) {
    if (used[row] != 0 || missing-- > 0) rows.push_back(row);
  }
  return at::tensor(rows);
}

}  // namespace

TensorDict ActorCriticParameters(const AlgorithmInputs& inputs,
                                 const char* algorithm) {
  const Model& model = inputs.model;
  if (model.value == nullptr || !Has(model.value->out_keys(), "state_value") ||
      !Has(model.policy->out_keys(), "action_log_prob") ||
      FindExplorer(*model.policy) != nullptr) {
    throw ArgError(c10::str(
        algorithm,
        R"( needs a model like "actor_critic": a policy that ends with a sampler, and a value module that writes "state_value")"));
  }
  RefuseUnscoredActions(*model.policy, inputs.specs);
  RefuseInputs(model, {"advantage", "state_value", "value_target"});
  const Composite carried = model.policy->state_spec();
  for (const auto& [key, spec] :
       Sequential({model.policy, model.value})->state_spec().Leaves()) {
    if (carried.Has(key)) continue;
    throw ArgError(
        c10::str("actors run only the policy, so the value module cannot have "
                 "the recurrent state ",
                 key, " to itself; share the policy's with SharedActorCritic"));
  }
  return TensorDict()
      .Set("policy", model.policy->Parameters())
      .Set("value", model.value->Parameters());
}

Schedule ReadEntropyCoef(const Args& section, double fallback,
                         int64_t decay_frames) {
  Schedule schedule =
      ReadSchedule(section, "entropy_coef", fallback, decay_frames);
  schedule.end = section.Get("entropy_coef_end", 0.0, {.min = 0, .max = 1e6});
  if (schedule.end != 0 && schedule.decay == Decay::kNone)
    section.Refuse("entropy_coef_end", "needs entropy_coef_decay");
  return schedule;
}

Minibatches::Minibatches(const AlgorithmInputs& inputs, const Args& section,
                         int fallback, bool whole_unrolls)
    : learners_(inputs.learners),
      inputs_(inputs.model.policy->in_keys()),
      device_(inputs.model.policy->device()),
      recurrent_(!inputs.model.policy->state_spec().Leaves().empty()),
      whole_unrolls_(whole_unrolls),
      count_(section.Get("minibatches", fallback, {.min = 1})),
      moments_(
          "the advantages' moments", device_,
          [this](const TensorDict& picked, std::span<Rng> /*rngs*/) {
            return AdvantageMoments(picked);
          },
          [] { return std::vector<at::Tensor>(); }) {
  for (const Key& key : inputs.model.value->in_keys()) inputs_.push_back(key);
  for (const Key& key : SampledActions(*inputs.model.policy))
    inputs_.push_back(key);
  inputs_.insert(inputs_.end(),
                 {"action", kActionLogProb, kIsInit, PaddingMask()});

  const int64_t unroll = inputs.unroll_length;
  const int64_t frames = inputs.fewest_envs * unroll;
  const int64_t given =
      whole_unrolls ? unroll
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
}

RowPicker Minibatches::Arrange(const TensorDict& rollout,
                               std::vector<Key> more) {
  more.insert(more.end(), inputs_.begin(), inputs_.end());
  TensorDict data = rollout.Select(more, /*strict=*/false);
  if (!whole_unrolls_)
    data = length_ == 1 ? Reshape(data, {-1}) : Reshape(data, {-1, length_});
  if (device_.is_cpu()) return RowPicker(data);
  if (resident_.Keys().empty()) return RowPicker(resident_ = data.Clone());
  return RowPicker(resident_.UpdateInPlace(data));
}

std::vector<Key> Minibatches::RolloutKeys() const {
  const ObjectiveKeys outcome;
  std::vector<Key> keys = {outcome.reward, outcome.done, outcome.terminated};
  for (const Key& key : inputs_) keys.insert(keys.end(), {key, Next(key)});
  return keys;
}

std::vector<Minibatches::Dealt> Minibatches::Deal(const RowPicker& arranged,
                                                  Rng& rng,
                                                  bool standardize) const {
  const TensorDict& data = arranged.data();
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
  if (standardize && device_.is_cpu()) columns.Set("values", data["advantage"]);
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
  const std::vector<Learners::Pooled> pooled = PoolEach(learners_, values);
  std::vector<Dealt> dealt;
  for (int i = 0; i < count_; ++i) {
    if (sizes[i] > 0) dealt.push_back({parts[i], pooled[i], standardize});
  }
  return dealt;
}

TensorDict Minibatches::Pick(RowPicker& arranged, const Dealt& dealt) {
  if (!device_.is_cpu()) {
    TensorDict picked = TensorDict().Set("rows", dealt.rows);
    if (dealt.standardize) {
      const at::Tensor moments = moments_.Run(picked)["moments"];
      learners_.Sum(moments);
      picked.Set("moments", moments);
    }
    return picked;
  }
  TensorDict batch = arranged.Pick(dealt.rows);
  if (dealt.standardize)
    CopyInto(batch["advantage"], dealt.pooled.Standardized(batch["advantage"]));
  return batch;
}

// The count, the sum, and the sum of squares.
TensorDict Minibatches::AdvantageMoments(const TensorDict& picked) const {
  const at::Tensor values = resident_["advantage"]
                                .index_select(0, picked["rows"])
                                .flatten()
                                .to(at::kDouble);
  at::Tensor terms =
      at::stack({at::ones_like(values), values, values.square()});
  if (resident_.Contains(PaddingMask())) {
    terms = terms.mul(
        resident_[PaddingMask()].index_select(0, picked["rows"]).flatten());
  }
  return TensorDict().Set("moments", terms.sum(1));
}

at::Tensor Minibatches::MaskOf(const TensorDict& picked) const {
  if (device_.is_cpu() || !resident_.Contains(PaddingMask()))
    return picked.Get(PaddingMask(), at::Tensor());
  return resident_[PaddingMask()].index_select(0,
                                               SentTo(picked["rows"], device_));
}

TensorDict Minibatches::Take(const TensorDict& picked) const {
  if (device_.is_cpu()) return picked;
  TensorDict batch = RowPicker(resident_).Pick(picked["rows"]);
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

}  // namespace tandem::internal

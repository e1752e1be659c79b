#include "tandem/envs/core/plain_batch.h"

#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cstring>

#include "tandem/base/args.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

bool IsOneLeaf(const Composite& specs, const Key& key, at::ScalarType dtype) {
  const auto leaves = specs.Leaves();
  return leaves.size() == 1 && leaves[0].first == key &&
         leaves[0].second.dtype() == dtype;
}

EnvSpecs Checked(const EnvSpecs& single, at::Device device, bool discrete) {
  CheckPlainSpecs(single, device, discrete);
  return single;
}

TensorDict EmptyState(int64_t batch, size_t state_size) {
  return {{{"states",
            at::empty({batch, static_cast<int64_t>(state_size)}, at::kByte)},
           {"episode_steps", at::empty({batch}, at::kLong)}},
          {batch}};
}

}  // namespace

void CheckPlainSpecs(const EnvSpecs& single, at::Device device, bool discrete) {
  if (!device.is_cpu())
    throw ArgError("this environment runs on the CPU, not on " + device.str());
  TORCH_CHECK(IsOneLeaf(single.observation, "observation", at::kFloat),
              "a plain environment needs one float32 observation, not ",
              single.observation);
  TORCH_CHECK(IsOneLeaf(single.reward, "reward", at::kFloat) &&
                  single.reward["reward"].shape() == at::IntArrayRef{1},
              "a plain environment needs one float32 reward of shape [1], not ",
              single.reward);
  if (discrete) {
    TORCH_CHECK(
        IsOneLeaf(single.action, "action", at::kLong) &&
            single.action["action"].shape().empty() &&
            single.action["action"].kind() == Spec::Kind::kCategorical,
        "a Step that takes an index needs the action Categorical(n), not ",
        single.action);
  } else {
    TORCH_CHECK(IsOneLeaf(single.action, "action", at::kFloat),
                "a Step that takes floats needs one float32 action, not ",
                single.action);
  }
}

void CheckStateVersion(const EnvSnapshot& snapshot, const PlainState& state) {
  TORCH_CHECK(snapshot.version == state.version,
              "the snapshot has the state version ", snapshot.version,
              ", but the environment has ", state.version);
}

PlainBatch::PlainBatch(const EnvSpecs& single, int64_t batch, at::Device device,
                       const Traits& traits)
    : Env(Batched(Checked(single, device, traits.discrete), batch, device)),
      traits_(traits),
      observation_size_(
          c10::multiply_integers(single.observation["observation"].shape())),
      action_size_(c10::multiply_integers(single.action["action"].shape())),
      episode_steps_(batch, kNeverReset) {
  const Spec action = specs().action["action"];
  if (traits.discrete) {
    categories_ = action.categories();
  } else {
    low_ = ToVector<float>(action.low());
    high_ = ToVector<float>(action.high());
    clipped_.resize(low_.size());
  }
}

std::optional<EnvSnapshot> PlainBatch::Save() const {
  const TensorDict state = EmptyState(batch(), traits_.state.size);
  std::memcpy(state["states"].data_ptr(), States(),
              batch() * traits_.state.size);
  std::ranges::copy(episode_steps_, state["episode_steps"].data_ptr<int64_t>());
  return EnvSnapshot{.version = traits_.state.version, .state = state};
}

void PlainBatch::Load(const EnvSnapshot& snapshot) {
  CheckStateVersion(snapshot, traits_.state);
  TensorDict state = EmptyState(batch(), traits_.state.size);
  CheckSameLayout(snapshot.state, state,
                  "the snapshot does not fit the environment");
  state.UpdateInPlace(snapshot.state);
  SetStates(state["states"].const_data_ptr());
  std::copy_n(state["episode_steps"].const_data_ptr<int64_t>(), batch(),
              episode_steps_.begin());
}

BoundEnv PlainBatch::DoBind(const TensorDict& steps,
                            const std::vector<Key>& /*carried*/) {
  const TensorDict next = steps.GetNested("next");
  const RawSteps<bool> done(next["done"]);
  std::optional<RawSteps<int64_t>> indices;
  std::optional<RawSteps<float>> controls;
  if (traits_.discrete) {
    indices.emplace(steps["action"]);
  } else {
    controls.emplace(steps["action"]);
  }
  return {.step =
              [this, indices, controls, done,
               observation = RawSteps<float>(next["observation"]),
               reward = RawSteps<float>(next["reward"]),
               terminated = RawSteps<bool>(next["terminated"]),
               truncated = RawSteps<bool>(next["truncated"])](
                  int64_t t, const Context& context) {
                StepAll({.indices = indices ? (*indices)[t].data() : nullptr,
                         .controls = controls ? (*controls)[t].data() : nullptr,
                         .observation = observation[t].data(),
                         .reward = reward[t].data(),
                         .terminated = terminated[t].data(),
                         .truncated = truncated[t].data(),
                         .done = done[t].data()},
                        context);
              },
          .reset_finished =
              [this, done, observation = RawSteps<float>(steps["observation"])](
                  int64_t t, const Context& context) {
                if (std::ranges::find(done[t], true) == done[t].end()) return;
                ResetSome(done[t].data(), observation[t + 1].data(), context);
              }};
}

void PlainBatch::DoReset(const at::Tensor& mask, TensorDict& observation,
                         const Context& context) {
  ResetSome(mask.contiguous().const_data_ptr<bool>(),
            observation["observation"].data_ptr<float>(), context);
}

void PlainBatch::DoStep(const TensorDict& input, TensorDict& next,
                        const Context& context) {
  const at::Tensor action = input["action"].contiguous();
  TORCH_CHECK(action.is_cpu(),
              "the environment needs \"action\" on the CPU, but it is on ",
              action.device());
  StepAll(
      {.indices = traits_.discrete ? action.const_data_ptr<int64_t>() : nullptr,
       .controls = traits_.discrete ? nullptr : action.const_data_ptr<float>(),
       .observation = next["observation"].data_ptr<float>(),
       .reward = next["reward"].data_ptr<float>(),
       .terminated = next["terminated"].data_ptr<bool>(),
       .truncated = next["truncated"].data_ptr<bool>(),
       .done = next["done"].data_ptr<bool>()},
      context);
}

void PlainBatch::ResetSome(const bool* mask, float* observation,
                           const Context& context) {
  for (size_t i = 0; i < episode_steps_.size(); ++i) {
    if (!mask[i]) continue;
    episode_steps_[i] = 0;
    std::fill_n(observation + i * observation_size_, observation_size_, 0.0F);
  }
  ResetRows(mask, observation, context.NewRowStreams());
}

void PlainBatch::StepAll(Rows rows, const Context& context) {
  const size_t count = episode_steps_.size();
  for (size_t i = 0; i < count; ++i) {
    TORCH_CHECK(episode_steps_[i] != kNeverReset, "row ", i,
                " was stepped before it was reset");
    TORCH_CHECK(!traits_.discrete ||
                    (rows.indices[i] >= 0 && rows.indices[i] < categories_),
                "\"action\" is ", rows.indices[i], " in row ", i,
                ", but must be from 0 to ", categories_ - 1);
  }
  for (size_t i = 0; i < clipped_.size(); ++i)
    clipped_[i] = std::clamp(rows.controls[i], low_[i], high_[i]);
  rows.controls = clipped_.data();
  // Observe may set only some.
  std::fill_n(rows.observation, count * observation_size_, 0.0F);

  StepRows(rows, context.NewRowStreams());
  if (context.info != nullptr) ReportRows(context);

  const int64_t limit = traits_.state.max_episode_steps;
  for (size_t i = 0; i < count; ++i) {
    ++episode_steps_[i];
    if (limit > 0 && episode_steps_[i] >= limit) rows.truncated[i] = true;
    rows.done[i] = rows.terminated[i] || rows.truncated[i];
  }
}

}  // namespace tandem::internal

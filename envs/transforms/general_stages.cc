#include "tandem/envs/transforms/general_stages.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/core/step_slots.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/direct_copy.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

bool HaveOneLayout(const at::Tensor& given, const at::Tensor& own,
                   int64_t more_dims = 0) {
  return given.defined() && given.scalar_type() == own.scalar_type() &&
         given.sizes().slice(more_dims) == own.sizes();
}

// For an environment that reads whatever of these a step has.
void CopyThoseThatFit(const TensorDict& from,
                      const std::vector<TensorDict::Leaf>& to) {
  for (const auto& [key, own] : to) {
    const at::Tensor given = from.Get(key, at::Tensor());
    if (HaveOneLayout(given, own)) CopyInto(own, given);
  }
}

// One of a stage's tensors, and its place in a collector's buffers.
struct Link {
  at::Tensor own;
  char* data;
  StepBytes steps;
};

std::optional<std::vector<Link>> LinksOf(const TensorDict& own,
                                         const std::vector<Key>& keys,
                                         const TensorDict& steps) {
  std::vector<Link> links;
  for (const Key& key : keys) {
    const at::Tensor one = own.Get(key, at::Tensor());
    const at::Tensor all = steps.Get(key, at::Tensor());
    if (!one.defined() || !HaveOneLayout(all, one, 1) || !all.is_cpu() ||
        !all.is_contiguous())
      return std::nullopt;
    links.push_back({one, static_cast<char*>(one.data_ptr()), StepBytes(all)});
  }
  return links;
}

}  // namespace

Stage StageOf(Env& env, const std::vector<Key>& carried) {
  const EnvSpecs& specs = env.specs();
  // A reset writes into the second step.
  const TensorDict steps = StepBuffers(specs, 2);
  const TensorDict first = StepOf(steps, 0);
  std::vector<Key> own_carried;
  std::vector<Key> read = KeysOf({specs.observation, specs.done});
  for (const Key& key : carried) {
    if (!specs.observation.Has(key)) continue;
    own_carried.push_back(key);
    read.push_back(Next(key));
  }
  const BoundEnv bound = Bind(env, steps, own_carried);
  Stage stage = {.inputs = first.Select(KeysOf({specs.action})),
                 .next = first.GetNested("next"),
                 .fresh = StepOf(steps.Select(KeysOf({specs.observation})), 1),
                 .carried = carried,
                 .general = bound.general};
  if (bound.reads == BoundEnv::Reads::kAnything) {
    stage.step = [&env, next = stage.next.Leaves()](Stage::Input input,
                                                    const Context& context) {
      CopyThoseThatFit(
          env.Step(input().ShallowCopy(), WithoutComingReset(context))
              .GetNested("next"),
          next);
    };
  } else {
    if (bound.reads == BoundEnv::Reads::kActions) read.clear();
    stage.step = [step = bound.step, others = first.Select(read).Leaves()](
                     Stage::Input input, const Context& context) {
      if (!others.empty()) CopyThoseThatFit(input(), others);
      step(0, context);
    };
  }
  stage.reset = [reset = bound.reset_finished,
                 done = RawSteps<bool>(steps[{"next", "done"}])](
                    Stage::Mask mask, const Context& context) {
    std::ranges::copy(mask, done[0].begin());
    reset(0, context);
  };
  return stage;
}

Stage GeneralStage(Stage inner, const TransformPtr& transform,
                   const EnvSpecs& specs) {
  inner.HideComingReset();
  Stage stage = {.inputs = specs.action.Zero(),
                 .next = ZeroNext(specs),
                 .fresh = specs.observation.Zero(),
                 .carried = inner.carried,
                 .general = inner.general};
  stage.step = [transform, step = inner.step, inputs = inner.inputs.Leaves(),
                given = inner.next, next = stage.next,
                levels = FlagLevels(specs.done)](
                   Stage::Input input, const Context& context) mutable {
    const auto step_inner = [&](const TensorDict& own) {
      for (const auto& [key, slot] : inputs) {
        const at::Tensor value = own.Get(key);
        TORCH_CHECK(HaveOneLayout(value, slot), "the environment needs ", key,
                    " to be ", slot.dtype(), " ", slot.sizes(), ", but it is ",
                    value.dtype(), " ", value.sizes());
        CopyInto(slot, value);
      }
      step([&] { return own; }, context);
      return given.Clone();
    };
    FillSlots(next, kStepMismatch, [&](TensorDict& out) {
      out = transform->Run(input(), step_inner, WithoutComingReset(context));
    });
    SettleFlags(next, levels);
  };
  stage.reset = [transform, reset = inner.reset, given = inner.fresh,
                 fresh = stage.fresh](Stage::Mask mask,
                                      const Context& context) mutable {
    reset(mask, context);
    if (std::ranges::count(mask, true) == 0) return;
    // The other rows hold what earlier resets left, which differs between
    // actors.
    const TensorDict observation = given.Apply([&](const at::Tensor& leaf) {
      at::Tensor own = BufferLike(leaf);
      CopyMaskedRows(mask, leaf.const_data_ptr(), own.data_ptr(), own.nbytes());
      return own;
    });
    const at::Tensor rows = at::zeros({std::ssize(mask)}, at::kBool);
    std::ranges::copy(mask, rows.data_ptr<bool>());
    FillSlots(fresh, kResetMismatch, [&](TensorDict& out) {
      out = transform->Reset(rows, observation, WithoutComingReset(context));
    });
  };
  return stage;
}

std::optional<BoundEnv> BindStage(Stage stage, const EnvSpecs& specs,
                                  const TensorDict& steps) {
  std::vector<Key> read;
  for (const auto& [key, leaf] : stage.inputs.Leaves()) read.push_back(key);
  const auto inputs = LinksOf(stage.inputs, read, steps);
  const auto outputs =
      LinksOf(stage.next, KeysOf({specs.observation, specs.reward, specs.done}),
              steps.GetNested("next"));
  // A reset clears the flags.
  const auto fresh = LinksOf(specs.done.Zero().Update(stage.fresh),
                             KeysOf({specs.observation, specs.done}), steps);
  if (!inputs || !outputs || !fresh) return std::nullopt;

  BoundEnv bound = {.reads = BoundEnv::Reads::kAnything,
                    .general = std::move(stage.general)};
  bound.step = [step = std::move(stage.step), inputs = *inputs,
                outputs = *outputs, whole = StepInputs(steps, stage.carried)](
                   int64_t t, const Context& context) {
    for (const Link& link : inputs)
      std::copy_n(link.steps[t], link.steps.size(), link.data);
    step([&] { return whole(t); }, context);
    for (const Link& link : outputs)
      std::copy_n(link.data, link.steps.size(), link.steps[t]);
  };
  bound.reset_finished = [reset = std::move(stage.reset), fresh = *fresh,
                          done = RawSteps<bool>(steps[{"next", "done"}])](
                             int64_t t, const Context& context) {
    reset(done[t], context);
    if (std::ranges::count(done[t], true) == 0) return;
    for (const Link& link : fresh)
      CopyMaskedRows(done[t], link.data, link.steps[t + 1], link.steps.size());
  };
  return bound;
}

}  // namespace tandem::internal

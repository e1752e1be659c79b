#include "tandem/envs/export/export_check.h"

#include <ATen/ops/ones_like.h>

#include <exception>

#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/transforms/transform_registry.h"

namespace tandem::internal {
namespace {

constexpr int kProbedSteps = 4;

std::optional<Key> InputThatDiffers(const Export& exported,
                                    const std::vector<Key>& inputs,
                                    Driver driver) {
  const EnvSpecs specs = Batched(exported.specs, 1);
  const TransformPtr trained = MakeTransforms(exported.transforms);
  const TransformPtr deployed = MakeTransforms(exported.transforms);
  const EnvSpecs outer = trained->TransformSpecs(specs);
  deployed->TransformSpecs(specs);
  Rng rng(0);
  TensorDict frame;
  const auto next_frame = [&] {
    frame = specs.observation.Rand(rng);
    for (const auto& [action, mask] : outer.action_masks) {
      if (frame.Contains(mask)) frame.Set(mask, at::ones_like(frame[mask]));
    }
    return frame.ShallowCopy();
  };
  const auto simulated = [&](const TensorDict& /*input*/) {
    return ZeroNext(specs).Update(next_frame()).Update(specs.reward.Rand(rng));
  };
  const auto shown = [&](const TensorDict& /*input*/) {
    return ZeroNext(specs).Update(frame);
  };
  // A transform that draws gets the same numbers on both sides.
  Rng first(1);
  Rng second(1);
  const at::Tensor all = specs.done["done"].Zero().logical_not().flatten();
  TensorDict then = trained->Reset(all, next_frame(), {.rng = &first});
  TensorDict now = deployed->Reset(all, frame.ShallowCopy(), {.rng = &second});
  for (int step = 0; step < kProbedSteps; ++step) {
    const TensorDict action = outer.action.Rand(rng);
    then = trained->Run(ZeroRoot(outer).Update(then).Update(action), simulated,
                        {.rng = &first});
    const TensorDict blank = ZeroRoot(outer).Update(outer.action.Zero());
    now = driver == Driver::kWholeSteps
              ? deployed->Run(ZeroRoot(outer).Update(now).Update(action), shown,
                              {.rng = &second})
              : deployed->Step(blank, shown(blank), {.rng = &second});
    for (const auto& [key, input] :
         then.Select(inputs, /*strict=*/false).Leaves()) {
      if (!now.Contains(key) ||
          !input.allclose(now[key], 0, 0, /*equal_nan=*/true))
        return key;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> WhyInputsDiffer(const Export& exported,
                                           const std::vector<Key>& inputs,
                                           Driver driver) {
  std::optional<Key> key;
  try {
    if (CountTransforms(exported.transforms) > 0)
      key = InputThatDiffers(exported, inputs, driver);
  } catch (const std::exception& /*error*/) {
    // A transform of the user's may refuse made-up data, which proves nothing.
    return std::nullopt;
  }
  if (!key) return std::nullopt;
  return c10::str(
      "the policy's input ", *key,
      " would differ from training: the transforms make it from rewards",
      driver == Driver::kWholeSteps ? "" : ", from actions",
      " or from the frames that FrameSkip skips, which an export never sees; "
      "list FrameSkip before CatFrames");
}

}  // namespace tandem::internal

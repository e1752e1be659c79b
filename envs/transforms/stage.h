// How a collector steps a transformed environment. The environment and each
// transform round it are a stage, whose tensors hold one step and never move.
// So a built-in transform resolves its keys once, and then works on plain
// memory.

#ifndef TANDEM_ENVS_TRANSFORMS_STAGE_H_
#define TANDEM_ENVS_TRANSFORMS_STAGE_H_

#include <c10/util/FunctionRef.h>

#include <functional>
#include <span>
#include <vector>

#include "tandem/modules/module.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

// All tensors are contiguous and on the CPU, with the environment's batch dim.
// A stage never writes into those of the stages inside it, but may pass them
// on.
struct Stage {
  using Task = std::function<void()>;
  // Gives what Env::Step would get. Only stages on the general path call it.
  using Input = c10::function_ref<TensorDict()>;
  // Which rows start an episode. There may be none.
  using Mask = std::span<const bool>;

  // What `step` reads of the caller's step: actions, and recurrent state.
  TensorDict inputs;
  // What `step` gives, and what `reset` gives in the rows of its mask.
  TensorDict next;
  TensorDict fresh;
  // The keys that the policy writes under "next".
  std::vector<Key> carried;
  std::vector<GeneralPath> general;

  std::function<void(Input, const Context&)> step;
  std::function<void(Mask, const Context&)> reset;

  void BeforeStep(Task task);
  void AfterStep(Task task);
  // Unless the mask has no row.
  void AfterReset(std::function<void(Mask)> task);
  // For a transform that repeats steps, or ends episodes: see
  // WithoutComingReset.
  void HideComingReset();
};

// A second base for the transforms that have a stage of their own.
class Staged {
 public:
  virtual ~Staged() = default;

  // Does what Run and Reset do, round `stage`. False if it cannot for such
  // tensors. The transform must outlive the stage.
  virtual bool Extend(Stage& stage) = 0;

  // After TransformSpecs: whether it changes this observation or reward, or
  // makes an input for the model of it.
  virtual bool Uses(const Key& key) const = 0;
};

inline constexpr const char* kServesOne =
    "a transform cannot serve two environments";

// Contiguous zeros.
at::Tensor BufferLike(const at::Tensor& tensor);

// A transform's `state` may be replaced between two steps, as by Load. This
// moves it back into the stage's tensor.
void Adopt(at::Tensor& state, const at::Tensor& own);

// Does to.copy_(from) for two matrices of one shape and any dtypes. `to` may be
// some columns of a wider one.
Stage::Task CastTask(const at::Tensor& from, const at::Tensor& to);

template <typename T>
std::span<T> SpanOf(const at::Tensor& tensor) {
  return {tensor.data_ptr<T>(), static_cast<size_t>(tensor.numel())};
}

// to[i] = function(from[i], i), or null unless both are float32.
template <typename Function>
Stage::Task FloatTask(const at::Tensor& from, const at::Tensor& to,
                      const Function& function) {
  if (from.scalar_type() != at::kFloat || to.scalar_type() != at::kFloat)
    return nullptr;
  return [from, to, function, x = SpanOf<float>(from), y = SpanOf<float>(to)] {
    for (size_t i = 0; i < y.size(); ++i) y[i] = function(x[i], i);
  };
}

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_TRANSFORMS_STAGE_H_

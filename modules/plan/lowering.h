#ifndef TANDEM_MODULES_PLAN_LOWERING_H_
#define TANDEM_MODULES_PLAN_LOWERING_H_

#include <c10/util/FunctionRef.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/module.h"
#include "tandem/modules/plan/plan.h"

namespace tandem::internal::plan {

// The slots that a sampler writes.
struct Sampled {
  Slot action;
  Slot log_prob;
};

// For an action that a sampler did not draw. Each has one float for a row.
struct Score {
  Slot log_prob;
  Slot entropy;
};

// Turns modules into a plan for batches that are laid out like an example. A
// module lowers itself through ModuleParts::lower. One that has no hook, or
// refuses, becomes an opaque step, and is run on the example for the shapes of
// its outputs. Methods throw what that throws, and for a missing input. The
// modules must outlive the plan.
class Lowering {
 public:
  using Function = std::function<void(TensorDict&, const Context&)>;

  // Opaque steps are tried on the example's first `tried_rows` rows or
  // sequences.
  Lowering(TensorDict example, const Context& context, int64_t tried_rows = 2);

  void Add(TensorDictModule& module);

  // In place of Add for a sampler, which then scores the batch's own action.
  Score AddScoring(TensorDictModule& sampler, const Key& action);

  // Before any module reads this float32 entry: makes it a tracked input.
  Slot Track(const Key& key);

  // Makes each key mean the batch's entry again. A module that is then added a
  // second time with the same inputs runs once.
  void Restart();

  // Without the steps that `outputs` do not need.
  Plan Finish(const std::vector<Slot>& outputs) const;

  // The slot that a key stands for by now.
  std::optional<Slot> Find(const Key& key);
  Slot Read(const Key& key);
  const SlotInfo& info(Slot slot) const { return plan_.slots[slot]; }

  // The rest is for hooks.

  // Whether it has this dtype and one dim, of `width` if that is given.
  bool IsVector(Slot slot, std::optional<int64_t> width = std::nullopt,
                at::ScalarType dtype = at::kFloat) const;

  Slot NewSlot(at::IntArrayRef shape, at::ScalarType dtype = at::kFloat);
  void Emit(Signature signature, std::shared_ptr<const Operation> operation);
  void Write(const Key& key, Slot slot) { scope_.insert_or_assign(key, slot); }

  // An opaque step in which `function` reads and writes these keys, on behalf
  // of the module.
  void EmitOpaque(TensorDictModule& module, const char* reason,
                  const std::vector<Key>& in_keys,
                  const std::vector<Key>& out_keys, const Function& function);

  // Within AddScoring, the action. The sampler's hook then calls SetScore.
  std::optional<Slot> scored_action() const { return scored_action_; }
  void SetScore(Score score) { score_ = score; }

 private:
  struct Call {
    const TensorDictModule* module;
    std::vector<std::optional<Slot>> inputs;
    std::vector<Slot> outputs;
  };

  // Null, or why the module has added nothing.
  const char* TryHook(TensorDictModule& module);
  Slot AddSlot(SlotInfo::Source source, at::IntArrayRef shape,
               at::ScalarType dtype);
  at::Tensor ExampleOf(Slot slot) const;

  TensorDict batch_;
  ActionMode actions_;
  TimeMode time_;
  // Of the examples that opaque steps are run on.
  std::vector<int64_t> example_size_;
  Plan plan_;
  std::map<Key, Slot> inputs_;
  std::map<Key, Slot> scope_;
  // Of the slots that opaque steps write.
  std::map<Slot, at::Tensor> examples_;
  std::vector<Call> calls_;
  size_t earlier_calls_ = 0;
  std::optional<Slot> scored_action_;
  std::optional<Score> score_;
  // Set by Emit, for an operation that cannot be run after all.
  const char* refusal_ = nullptr;
};

// What a hook returns for inputs that its operations do not take.
inline constexpr const char* kOddInputs =
    "the kernels do not take the dtype or shape of its inputs";

inline ModulePtr WithHook(ModulePtr module, Hook hook) {
  PartsOf(*module).lower = std::move(hook);
  return module;
}

// Runs `lower`, and returns nothing; or returns why `what` can have no plan for
// such a batch, which includes whatever `lower` throws.
std::optional<GeneralPath> TryPlanning(const std::string& what,
                                       const TensorDict& example,
                                       c10::function_ref<void()> lower);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_PLAN_LOWERING_H_

// Running a module without gradients, by its plan where it has one.

#ifndef TANDEM_MODULES_PLAN_INFERENCE_H_
#define TANDEM_MODULES_PLAN_INFERENCE_H_

#include <memory>
#include <optional>
#include <vector>

#include "tandem/modules/module.h"

namespace tandem::internal {

namespace plan {
class Executor;
}  // namespace plan

struct BoundPolicy {
  StepFunction step;
  std::vector<GeneralPath> general;
};

// For collectors: does Forward on one step of `steps`. That has the batch size
// [time, environments], is contiguous, and already holds every input and
// output; the inputs of step 0 must be valid. Steps run in order from 0, and
// weights may change only before step 0. The module must outlive the result.
BoundPolicy Bind(TensorDictModule& module, const TensorDict& steps);

// Does Forward on the first rows of a buffer, however many. That has one batch
// dim, is contiguous and on the CPU, and holds every input and output; the
// inputs must be valid. The module may be on any device. Not thread-safe.
class RowInference {
 public:
  // The module must outlive it.
  RowInference(TensorDictModule& module, const TensorDict& rows);

  const std::vector<GeneralPath>& general() const { return general_; }

  // The weights may have changed.
  void Start();
  void Run(int64_t count, const Context& context);

 private:
  TensorDictModule& module_;
  TensorDict rows_;
  std::shared_ptr<plan::Executor> executor_;
  std::vector<GeneralPath> general_;
  bool applies_ = false;
  // The most that a cut may have.
  int64_t parts_ = 0;
};

// For batches that are laid out alike, in one time mode. Not thread-safe.
class Inference {
 public:
  // The module must outlive it. `outputs` are some of its out-keys.
  Inference(TensorDictModule& module, std::vector<Key> outputs);
  ~Inference();

  // A new container with those outputs, or nothing if no plan serves `data`.
  std::optional<TensorDict> Run(const TensorDict& data, const Context& context);

  // After Run.
  const std::vector<GeneralPath>& general() const { return general_; }

 private:
  TensorDictModule& module_;
  std::vector<Key> outputs_;
  bool lowered_ = false;
  std::vector<GeneralPath> general_;
  std::unique_ptr<plan::Executor> executor_;
  std::vector<int> slots_;
};

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PLAN_INFERENCE_H_

// Starting from saved weights, and freezing parts. Both name a tensor as in
// "policy/trunk/dense/0/weight" or "transforms/1/observation/mean".

#ifndef TANDEM_TRAINERS_RUN_INITIAL_WEIGHTS_H_
#define TANDEM_TRAINERS_RUN_INITIAL_WEIGHTS_H_

#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/modules/model.h"
#include "tandem/modules/transform.h"
#include "tandem/trainers/config/settings.h"

namespace tandem::internal {

// Copies in the weights for this group of agents, whose name is otherwise
// empty. Returns a sentence for each tensor that is left as it was or not used,
// and throws ArgError for any such unless `start` is partial. A source without
// a critic is no misfit.
std::vector<std::string> LoadInitialWeights(const Args& config,
                                            const StartSettings& start,
                                            const std::string& group,
                                            const Model& model,
                                            const Transform& transforms);

// The parts that `freeze` names.
class FrozenParts {
 public:
  // Their parameters get no gradient from now on. Throws ArgError.
  FrozenParts(const Args& config, const StartSettings& start,
              const Model& model, const Transform& transforms);

  bool has_statistics() const { return has_statistics_; }

  // Undoes what `update` does to their buffers, such as a batch norm's.
  void KeepThrough(c10::function_ref<void()> update) const;

 private:
  bool has_statistics_ = false;
  std::vector<at::Tensor> buffers_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_INITIAL_WEIGHTS_H_

#ifndef TANDEM_TRAINERS_REPLICA_FROZEN_PARTS_H_
#define TANDEM_TRAINERS_REPLICA_FROZEN_PARTS_H_

#include <vector>

#include "tandem/base/args.h"
#include "tandem/modules/model.h"
#include "tandem/modules/transform.h"
#include "tandem/trainers/config/settings.h"

namespace tandem::internal {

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

#endif  // TANDEM_TRAINERS_REPLICA_FROZEN_PARTS_H_

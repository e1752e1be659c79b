#ifndef TANDEM_TENSORDICT_CORE_OVERWRITE_H_
#define TANDEM_TENSORDICT_CORE_OVERWRITE_H_

#include <ATen/core/Tensor.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

class Selection;

// Throws if libtorch would refuse to write into the tensor.
void CheckWritable(const Path& path, const at::Tensor& tensor);

// Writes into the entries that containers have. Each method checks, and may
// throw; only Commit changes anything. Sources are read as they were before it,
// whatever they share with the targets.
class Overwrite {
 public:
  using Part = std::shared_ptr<const Selection>;

  // Each entry of `source` goes into the one with its key and shape.
  Overwrite& Whole(const TensorDict& target, const TensorDict& source);

  // Into a part of the batch, whose size `source` has. With `create`, an entry
  // that the target lacks is added, with zeros or nulls elsewhere.
  Overwrite& Into(const TensorDict& target, const Part& part,
                  const TensorDict& source, bool create);

  void Commit();

 private:
  struct Write {
    TensorDict level;
    std::string name;
    Part part;  // Null for the whole.
    TensorDict::Value source;
  };

  void Plan(const TensorDict& target, const Path* outer, const Part& part,
            const TensorDict& source);
  void PlanAcrossMembers(const TensorDict& stack, const Path* outer,
                         const Selection& part, const TensorDict& source);
  void PlanEntry(const TensorDict& target, const Path& path, const Part& part,
                 const TensorDict::Value& source);

  bool create_ = false;
  std::vector<std::pair<TensorDict, TensorDict::Entry>> new_entries_;
  std::vector<Write> writes_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_CORE_OVERWRITE_H_

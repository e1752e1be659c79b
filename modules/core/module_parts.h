#ifndef TANDEM_MODULES_CORE_MODULE_PARTS_H_
#define TANDEM_MODULES_CORE_MODULE_PARTS_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tandem/modules/members.h"
#include "tandem/specs/composite.h"

namespace tandem::internal {

namespace plan {

class Lowering;

// Adds the module's operations to a plan, and returns null; or returns why it
// cannot. See plan/lowering.h.
using Hook = std::function<const char*(TensorDictModule&, Lowering&)>;

}  // namespace plan

// Something that is not on a fast path.
struct GeneralPath {
  std::string what;
  std::string reason;

  bool operator==(const GeneralPath&) const = default;
};

// All that a module has, so that moving, cloning and the like need no help from
// its class.
struct ModuleParts {
  struct Tensor {
    Key key;
    at::Tensor value;
    bool is_parameter;
  };

  std::vector<Tensor> tensors;
  // Their tensors go under these names; an empty one adds no level.
  std::vector<std::pair<std::string, NetworkPtr>> networks;
  std::vector<std::pair<std::string, std::shared_ptr<TensorDictModule>>>
      modules;

  // Only what this module has declared itself.
  Composite inputs;
  Composite outputs;
  Composite state;
  std::vector<Key> optional_keys;
  plan::Hook lower;
  // What it chooses, if it is one of Tandem's samplers or explorers.
  std::vector<Key> actions;
  // It runs its inner modules in order, and does nothing else.
  bool sequential = false;
  // Its outputs for one row of a batch depend on no other row.
  bool rows_apart = false;
  bool safe = false;
  bool training = true;
  // It stands for its first inner module.
  bool wraps = false;
  // It is lazy, and has seen no input yet.
  bool pending = false;
  // The tensors of its inner modules are not its own.
  bool stateless = false;
  // MakeFunctional has taken its tensors.
  bool hollow = false;
};

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_MODULE_PARTS_H_

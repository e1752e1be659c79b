// Reductions of each tensor in a TensorDict. They drop non-tensor entries.

#ifndef TANDEM_TENSORDICT_REDUCTIONS_H_
#define TANDEM_TENSORDICT_REDUCTIONS_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>

#include "tandem/tensordict/tensordict.h"

namespace tandem {

// Which dims are reduced:
//
//   Mean(data)                    all; the result has no batch dims
//   Mean(data, 0)                 one batch dim
//   Mean(data, {0, true})         the same, but it stays, with the size 1
//   Mean(data, Over::Features())  all after the batch dims of `data`
class Over {
 public:
  Over() = default;
  // NOLINTNEXTLINE(*-explicit-constructor)
  Over(int64_t dim, bool keep_dim = false) : dim_(dim), keep_dim_(keep_dim) {}
  static Over Features();

 private:
  friend TensorDict Reduce(
      const TensorDict& data, const Over& over,
      c10::function_ref<at::Tensor(const at::Tensor&, int64_t)> function);

  std::optional<int64_t> dim_;
  bool keep_dim_ = false;
  bool features_ = false;
};

// A custom reduction. `function` gets each tensor with the reduced dims
// flattened into `dim`, and must remove that dim.
TensorDict Reduce(
    const TensorDict& data, const Over& over,
    c10::function_ref<at::Tensor(const at::Tensor& tensor, int64_t dim)>
        function);

TensorDict Sum(const TensorDict& data, const Over& over = {});
TensorDict Prod(const TensorDict& data, const Over& over = {});
TensorDict Min(const TensorDict& data, const Over& over = {});
TensorDict Max(const TensorDict& data, const Over& over = {});

// These take integers and bools as float32. The variance divides by n - 1.
TensorDict Mean(const TensorDict& data, const Over& over = {});
TensorDict Var(const TensorDict& data, const Over& over = {});
TensorDict Std(const TensorDict& data, const Over& over = {});

TensorDict All(const TensorDict& data, const Over& over);
TensorDict Any(const TensorDict& data, const Over& over);

// Over every element of every tensor, as in All(a == b).
bool All(const TensorDict& data);
bool Any(const TensorDict& data);

// Every element of every tensor in one vector, to be reduced as a whole.
at::Tensor AllElements(const TensorDict& data);

}  // namespace tandem

#endif  // TANDEM_TENSORDICT_REDUCTIONS_H_

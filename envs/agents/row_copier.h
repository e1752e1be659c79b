#ifndef TANDEM_ENVS_AGENTS_ROW_COPIER_H_
#define TANDEM_ENVS_AGENTS_ROW_COPIER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Copies rows between two containers that never move, by memcpy. Their tensors
// are contiguous and on the CPU, and rows count over all batch dims. Not
// thread-safe.
class RowCopier {
 public:
  using Rows = std::span<const int64_t>;

  RowCopier() = default;
  // For each tensor of `to` that `from` has too.
  RowCopier(const TensorDict& from, const TensorDict& to);

  // Row from[i] goes to row to[i].
  void Copy(Rows from, Rows to) const;
  void CopyAll() const;

 private:
  struct Link {
    at::Tensor from;
    at::Tensor to;
    const char* source;
    char* target;
    size_t row_bytes;
  };

  std::vector<Link> links_;
};

// So many row numbers, from `first` on.
std::vector<int64_t> EveryRow(int64_t count, int64_t first = 0,
                              int64_t stride = 1);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_ROW_COPIER_H_

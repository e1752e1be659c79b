// Rows that show where in a buffer they came from.

#ifndef TANDEM_TESTS_REPLAY_NUMBERED_ROWS_H_
#define TANDEM_TESTS_REPLAY_NUMBERED_ROWS_H_

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/arange.h>

#include "tandem/replay/replay_buffer.h"

namespace tandem::test {

// Every tensor of a row tells its number.
inline TensorDict Numbered(const at::Tensor& numbers) {
  const at::Tensor column = numbers.cpu().unsqueeze(-1);
  return {{{"number", numbers.cpu()},
           {"wide", column.add(at::arange(40)).to(at::kFloat)},
           {"none", column.slice(-1, 0, 0)},
           {{"next", "done"}, column.remainder(7).eq(6)}},
          numbers.sizes()};
}

inline TensorDict Rows(int64_t first, int64_t count) {
  return Numbered(at::arange(first, first + count));
}

inline TensorDict Drawn(ReplayBuffer& buffer, int64_t count,
                        uint64_t seed = 0) {
  Rng rng(seed);
  return buffer.Sample(count, {.rng = &rng});
}

inline at::Tensor Shares(const TensorDict& sample, int64_t rows) {
  return sample["index"].cpu().flatten().bincount({}, rows).div(
      sample["index"].numel());
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_REPLAY_NUMBERED_ROWS_H_

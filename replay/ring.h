#ifndef TANDEM_REPLAY_RING_H_
#define TANDEM_REPLAY_RING_H_

#include <algorithm>
#include <cstdint>

namespace tandem::internal {

// Rows are numbered as they are written, for ever, and each takes the slot of
// the one `capacity` before it.
struct Ring {
  int64_t capacity = 1;
  int64_t written = 0;

  int64_t size() const { return std::min(written, capacity); }
  int64_t oldest() const { return written - size(); }
  int64_t SlotOf(int64_t number) const { return number % capacity; }

  // Calls `visit(rows before, first slot, rows)` for the one or two runs of
  // slots that hold the rows from `first` on.
  template <typename Visit>
  void ForEachRun(int64_t first, int64_t count, Visit visit) const {
    const int64_t to_end = std::min(count, capacity - SlotOf(first));
    visit(0, SlotOf(first), to_end);
    if (to_end < count) visit(to_end, 0, count - to_end);
  }
};

}  // namespace tandem::internal

#endif  // TANDEM_REPLAY_RING_H_

#ifndef TANDEM_DISTRIBUTED_ACTOR_INTERLEAVE_H_
#define TANDEM_DISTRIBUTED_ACTOR_INTERLEAVE_H_

#include <cstddef>
#include <deque>
#include <optional>
#include <utility>

namespace tandem::internal {

// Collects up to `overlap` unrolls at once, a step of each in turn, so that one
// is simulated while a device infers for another. `begin(idle)` starts one more
// and returns its handle, or nothing; `idle` says that none is running.
// `advance(handle)` returns whether that one has further steps.
template <typename Handle, typename Begin, typename Advance>
void Interleave(size_t overlap, const Begin& begin, const Advance& advance) {
  for (std::deque<Handle> running;;) {
    if (running.size() < overlap) {
      if (std::optional<Handle> begun = begin(running.empty()))
        running.push_back(*std::move(begun));
    }
    if (running.empty()) return;
    if (advance(running.front())) running.push_back(running.front());
    running.pop_front();
  }
}

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ACTOR_INTERLEAVE_H_

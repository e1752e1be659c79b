#ifndef TANDEM_TRAINERS_UPDATE_SEQUENCES_H_
#define TANDEM_TRAINERS_UPDATE_SEQUENCES_H_

#include <cstdint>

#include "tandem/replay/replay_buffer.h"

namespace tandem::internal {

// Replays sequences from a buffer of single steps, in which each unroll's lie
// side by side.
//
// An unroll is cut into sequences of `length`. A step that is drawn stands for
// its whole sequence, and all steps of one share a priority. Each step is
// stored with a position, which counts on only within an unroll. So a step that
// does not follow the one before it is masked, wherever a resume has put the
// rows.
class Sequences {
 public:
  Sequences(int64_t length, int64_t burn_in)
      : length_(length), burn_in_(burn_in) {}

  int64_t burn_in() const { return burn_in_; }

  // Adds the positions and a mask to `steps`, [environments, time], which
  // follow `written` others. `mask` may be undefined.
  static TensorDict Marked(TensorDict steps, const at::Tensor& mask,
                           int64_t written);

  // From what DrawSlots has given: the same for each step, [sequences *
  // (burn_in + length)].
  TensorDict SlotsAround(const TensorDict& drawn,
                         const ReplayBuffer& buffer) const;

  // The rows in those slots as a batch. It can be captured.
  TensorDict Arranged(const TensorDict& rows) const;

  // `index` is that of the slots, and there is one priority for each sequence.
  void Prioritize(ReplayBuffer& buffer, const at::Tensor& index,
                  const at::Tensor& priorities) const;

 private:
  int64_t length_;
  int64_t burn_in_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_UPDATE_SEQUENCES_H_

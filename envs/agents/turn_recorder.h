#ifndef TANDEM_ENVS_AGENTS_TURN_RECORDER_H_
#define TANDEM_ENVS_AGENTS_TURN_RECORDER_H_

#include <cstdint>
#include <vector>

#include "tandem/envs/agents/row_copier.h"

namespace tandem::internal {

// Collects each agent's transitions, from one of its turns to the next, without
// the steps in between. So a row begins with as many as were completed, and
// ends with padding, which its PaddingMask tells apart. Not thread-safe.
class TurnRecorder {
 public:
  // `turn` has each row's last transition, and `padding` the same layout. Both
  // must stay where they are.
  TurnRecorder(const TensorDict& turn, const TensorDict& padding,
               int64_t steps);

  // [steps, rows], with the values of the last Finish.
  const TensorDict& recorded() const { return recorded_; }

  // At most `steps` times between two calls of Finish. The rows must rise.
  void Add(RowCopier::Rows rows);
  // The last transition before any padding counts as truncated.
  void Finish();

 private:
  TensorDict recorded_;
  RowCopier from_turn_;
  RowCopier from_padding_;
  std::vector<int64_t> counts_;
  std::vector<int64_t> places_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_TURN_RECORDER_H_

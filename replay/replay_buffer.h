// ReplayBuffer: a ring buffer of TensorDict rows, with uniform, prioritized or
// slice sampling.
//
//   ReplayBuffer buffer({.capacity = 1'000'000});
//   buffer.Extend(rollout);
//   TensorDict batch = buffer.Sample(256, {.rng = &rng});

#ifndef TANDEM_REPLAY_REPLAY_BUFFER_H_
#define TANDEM_REPLAY_REPLAY_BUFFER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/modules/context.h"
#include "tandem/replay/replay_options.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

class ReplayBuffer;

namespace internal {

// Sample in two halves, for a buffer of single rows without a
// transform. The first gives, on the host, the rows' "slot" and what Sample
// would add to them. The second takes that where the rows are, and can be
// captured.
TensorDict DrawSlots(ReplayBuffer& buffer, int64_t count, Rng& rng);
TensorDict RowsInSlots(const ReplayBuffer& buffer, const TensorDict& drawn);

struct Folded;

// As HeldRows, for one reader.
void HoldRows(const ReplayBuffer& buffer,
              const std::map<int64_t, int64_t>& runs);
Folded TakeHeldRows(const ReplayBuffer& buffer, int64_t first);

// What its folded entries will take once it is full, if the rows to come repeat
// themselves as those so far do. It is 0 until there are enough to tell.
double ForeseenChunkBytes(const ReplayBuffer& buffer);

}  // namespace internal

// Tells SliceSampling which rows follow each other. A stream is the sequence of
// one environment's steps.
struct ReplayStreams {
  // The stream of the data's first environment. The others are numbered
  // consecutively.
  int64_t first = 0;
  // False if the data does not continue these streams' last steps.
  bool continues = true;
};

// Thread-safe: a sample never sees a partly written row. A call that throws
// changes nothing.
class ReplayBuffer {
 public:
  explicit ReplayBuffer(ReplayOptions options);
  ~ReplayBuffer();

  const ReplayOptions& options() const;
  int64_t size() const;
  // The number of rows ever added.
  int64_t written() const;
  // None until it has storage, or if its tensors may be on different devices.
  std::optional<at::Device> device() const;

  // Allocates the storage for rows like `example`, as the first Extend would.
  // Throws ArgError, with the size, if that exceeds this machine's memory.
  // Large entries that repeat under "next" are deduplicated, so for those a
  // later Extend may throw instead.
  void Reserve(const TensorDict& example);

  // Copies in rows with any batch dims, of which the last is time. All writes
  // must have the same keys, shapes and dtypes, and at most `capacity` rows.
  // The keys that Sample adds are reserved: "index", and with priorities
  // "weight".
  void Extend(const TensorDict& data, const ReplayStreams& streams = {});

  // Returns new tensors of batch size [count], unless sampling.h says
  // otherwise. "index" numbers each row among all rows ever added.
  TensorDict Sample(int64_t count, const Context& context = {});

  // A copy of `count` stored rows from the index `first` on, without the
  // transform's Forward.
  TensorDict Rows(int64_t first, int64_t count) const;

  // Only for PrioritizedSampling. Rows that have been overwritten since their
  // "index" was drawn are skipped.
  void UpdatePriorities(const at::Tensor& index, const at::Tensor& priorities);
  void SetBeta(double beta);

  // Save copies the state, without the rows before the index `since`. For an
  // incremental save, pass what written() was at the previous one. Load takes
  // such saves, oldest first, starting from any that covers the buffer's oldest
  // row. The buffer needs the options that they were made with.
  TensorDict Save(int64_t since = 0) const;
  void Load(const std::vector<TensorDict>& saves);

 private:
  friend TensorDict internal::DrawSlots(ReplayBuffer& buffer, int64_t count,
                                        Rng& rng);
  friend TensorDict internal::RowsInSlots(const ReplayBuffer& buffer,
                                          const TensorDict& drawn);
  friend void internal::HoldRows(const ReplayBuffer& buffer,
                                 const std::map<int64_t, int64_t>& runs);
  friend internal::Folded internal::TakeHeldRows(const ReplayBuffer& buffer,
                                                 int64_t first);
  friend double internal::ForeseenChunkBytes(const ReplayBuffer& buffer);

  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace tandem

#endif  // TANDEM_REPLAY_REPLAY_BUFFER_H_

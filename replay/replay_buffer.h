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

// For SliceSampling, which needs to know which rows follow which. A stream is
// the steps of one environment.
struct ReplayStreams {
  // That of the data's first environment; the others count on from it.
  int64_t first = 0;
  // False if the data does not go on from these streams' last steps.
  bool continues = true;
};

// Keeps the last rows that it was given, and draws samples from them. Any
// number of threads may use it at once, and none sees half of a write. Misuse
// throws, and changes nothing.
class ReplayBuffer {
 public:
  explicit ReplayBuffer(ReplayOptions options);
  ~ReplayBuffer();

  const ReplayOptions& options() const;
  int64_t size() const;
  // How many rows it has ever been given.
  int64_t written() const;
  // None until it has storage, or if its tensors may be on different devices.
  std::optional<at::Device> device() const;

  // Makes the storage for rows like these, as the first Extend would. Throws
  // ArgError, with the size, if that exceeds this machine's memory. Large
  // entries that come again under "next" are kept once, so for those it is a
  // later Extend that may find this.
  void Reserve(const TensorDict& example);

  // Copies the tensors of rows with any batch dims; the last is time. All
  // writes must have the same keys, shapes and dtypes, and none more rows than
  // the capacity. None may have an entry that samples get: "index", or with
  // priorities "weight".
  void Extend(const TensorDict& data, const ReplayStreams& streams = {});

  // New tensors, of batch size [count] unless the way of sampling says
  // otherwise. "index" is each row's place among all that were ever written.
  TensorDict Sample(int64_t count, const Context& context = {});

  // A copy of the rows from the index `first` on, as they are kept.
  TensorDict Rows(int64_t first, int64_t count) const;

  // Only for PrioritizedSampling. Rows that have been overwritten since their
  // "index" was drawn are skipped.
  void UpdatePriorities(const at::Tensor& index, const at::Tensor& priorities);
  void SetBeta(double beta);

  // A copy of its state, but without the rows before the index `since`: pass
  // what `written` was at the save before. Load takes such saves, oldest first,
  // from any that still has rows in the buffer. It needs the options that they
  // were made with.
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

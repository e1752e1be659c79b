#ifndef TANDEM_REPLAY_STORAGE_H_
#define TANDEM_REPLAY_STORAGE_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "tandem/replay/chunk_pool.h"
#include "tandem/replay/ring.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// The rows of a ReplayBuffer, by slot. In the CPU's memory they are kept
// folded. Not thread-safe.
class Storage {
 public:
  // For rows like those of `example`, which has one batch dim, and where its
  // tensors are. With a folder, they are its files. Throws if there is no room,
  // or it holds anything but tensors.
  Storage(const TensorDict& example, int64_t capacity,
          const std::filesystem::path& folder);

  std::optional<at::Device> device() const { return rows_.device(); }

  size_t ChunkBytes() const;

  // Throws unless they are like the example.
  void Check(const TensorDict& rows) const;
  // Rows from the number `first` on. Read makes a copy.
  void Write(const Ring& ring, int64_t first, const TensorDict& rows);
  TensorDict Read(const Ring& ring, int64_t first, int64_t count) const;
  Folded ReadFolded(const Ring& ring, int64_t first, int64_t count) const;

  TensorDict Gather(const std::vector<int64_t>& slots) const;
  // For slots on the rows' device.
  TensorDict Gather(const at::Tensor& slots) const;

 private:
  // Marks slots as having no chunks. Doing so for all at the start would touch
  // gigabytes.
  void ClearNumbersUpTo(int64_t end);
  TensorDict ReadNumbers(const Ring& ring, int64_t first, int64_t count) const;
  TensorDict WithChunks(TensorDict rows) const;

  TensorDict layout_;  // Of all rows as they are given, without memory.
  TensorDict rows_;
  std::vector<ChunkPool> pools_;
  int64_t cleared_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_REPLAY_STORAGE_H_

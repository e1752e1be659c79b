// A replay buffer as a folder that shares its older rows with an earlier one.
// docs/checkpoints.md has the layout. Nothing may write to the buffer
// meanwhile. Failures throw.

#ifndef TANDEM_REPLAY_REPLAY_FILES_H_
#define TANDEM_REPLAY_REPLAY_FILES_H_

#include <cstdint>
#include <filesystem>
#include <set>
#include <vector>

#include "tandem/replay/replay_buffer.h"

namespace tandem::internal {

// Rows go in parts of at most 256 MiB, so that is all the memory it takes. A
// part that `earlier` has too becomes hard links to that, where the file system
// has those. `earlier` is empty, or where this buffer was last written or read.
void WriteReplay(const ReplayBuffer& buffer,
                 const std::filesystem::path& folder,
                 const std::filesystem::path& earlier);

void ReadReplay(ReplayBuffer& buffer, const std::filesystem::path& folder);

// Whether an entry of such a folder is one of its parts.
bool IsRowsOfReplay(const std::filesystem::path& name);

// For another number of buffers than were written, or with parts that are
// `lost`: adds the `index`th of `count` shares of the rows in each folder.
// Priorities start anew.
void ReadShareOfReplays(ReplayBuffer& buffer,
                        const std::vector<std::filesystem::path>& folders,
                        int64_t index, int64_t count,
                        const std::set<std::filesystem::path>& lost = {});

}  // namespace tandem::internal

#endif  // TANDEM_REPLAY_REPLAY_FILES_H_

#ifndef TANDEM_ENVS_GYM_ACTION_LOG_H_
#define TANDEM_ENVS_GYM_ACTION_LOG_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "tandem/base/bytes.h"
#include "tandem/envs/gym/python_batch.h"

namespace tandem::internal {

// The way to where one Python environment is: a start, the resets and steps
// since, and a digest of all that they gave.
struct ActionLog {
  static constexpr int64_t kMaxSteps = 10'000;
  static constexpr size_t kMaxMoveBytes = size_t{1} << 20;

  // Both take the checksum of what the call gave for the row.
  void AddReset(uint32_t seed, uint32_t checksum);
  void AddStep(std::string_view action, uint32_t checksum);

  bool IsTooLong() const {
    return steps > kMaxSteps || moves.size() > kMaxMoveBytes;
  }

  void Write(ByteWriter& out) const;
  static ActionLog Read(ByteReader& in);

  // From the environment's state calls. If it is empty, the first move is a
  // reset.
  std::string start;
  // Each is 'R' and a uint32 seed, or 'S' and an action.
  std::string moves;
  int64_t steps = 0;
  uint32_t digest = 0;
};

// Takes each row of `batch` along its action log. Returns why that did not give
// the same observations, rewards and flags, or an empty text if it did. Throws
// only if the Python process is lost. It gives up once the process's waited_s
// is past `until_waited_s`.
std::string Replay(PythonBatch& batch, std::span<const ActionLog* const> logs,
                   double until_waited_s);

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_ACTION_LOG_H_

#ifndef TANDEM_ENVS_GYM_PYTHON_BATCH_H_
#define TANDEM_ENVS_GYM_PYTHON_BATCH_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nlohmann/json_fwd.hpp"
#include "tandem/base/args.h"
#include "tandem/base/bytes.h"
#include "tandem/envs/core/python_options.h"
#include "tandem/envs/gym/python_process.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/key.h"

namespace tandem::internal {

// The environments of one Python process, in bytes. worker/protocol.py has the
// messages. Methods throw as PythonProcess::Receive does. Not thread-safe.
class PythonBatch {
 public:
  // One byte for each row: whether a call is for it.
  using Mask = std::span<const uint8_t>;

  // `id` has its prefix. The constructors find the global generators seeded
  // with `seed`.
  PythonBatch(std::string_view id, const Args& args,
              const PythonOptions& options, int64_t rows, uint32_t seed);

  int64_t rows() const { return rows_; }
  PythonProcess& process() { return process_; }
  // Whether an episode follows from the seed of its own reset, which in a
  // vector environment it may not.
  bool seeds_episodes() const { return seeds_episodes_; }

  // Of one environment.
  const EnvSpecs& specs() const { return specs_; }
  // As JSON: where each of their leaves lies in Gymnasium's values.
  const std::string& spaces() const { return spaces_; }
  // The entries of a row's action, in the order of its bytes.
  const std::vector<Key>& action_keys() const { return action_keys_; }
  size_t action_bytes() const { return action_bytes_; }
  // What a reset gives, masks included.
  std::span<const Key> observation_keys() const;
  // Those, then the reward or each agent's reward and flags, and last
  // "terminated" and "truncated".
  const std::vector<Key>& output_keys() const { return output_keys_; }

  // Receive must follow either.
  void SendReset(Mask mask, std::span<const uint32_t> seeds);
  // Takes action_bytes for each row. Rows outside the mask keep their
  // observation and flags, and get a reward of 0.
  //
  // With seeds, the rows that end are then reset, and if there are any, a
  // second Receive must get that.
  void SendStep(Mask mask, std::string_view actions,
                std::span<const uint32_t> seeds = {});
  void Receive();

  // What the last of those two gave, for each of its output_keys.
  const std::vector<std::string_view>& outputs() const { return outputs_; }
  // A CRC of one row of them.
  uint32_t Checksum(int64_t row) const;
  // And the numbers in its `info`, as an InfoLog's bytes.
  std::string_view info() const { return info_; }

  // One for each row, or none if the environment has no state calls.
  std::vector<std::string> GetStates();
  // An empty state leaves its row as it is.
  void SetStates(std::span<const std::string_view> states);

  // Of Python's, NumPy's and torch's global generators.
  std::string GetGenerators();
  void SetGenerators(std::string_view state);

 private:
  // Prints the answer's warnings, and returns the rest, valid until the next
  // call.
  std::string_view NextAnswer();
  std::string_view Ask(std::string_view request);
  void ReadSpaces(std::string_view answer);
  // Also adds their keys to the lists, under any `level`.
  EnvSpecs ReadLeaves(const nlohmann::json& described,
                      const std::optional<Key>& level, ByteReader& in);

  std::string id_;
  int64_t rows_;
  PythonProcess process_;
  EnvSpecs specs_;
  std::string spaces_;
  bool seeds_episodes_ = true;
  std::vector<Key> action_keys_;
  size_t action_bytes_ = 0;
  std::vector<Key> output_keys_;
  size_t observations_ = 0;           // Among those.
  std::vector<size_t> output_bytes_;  // Of one row.
  size_t outputs_due_ = 0;
  std::string answer_;
  std::vector<std::string_view> outputs_;
  std::string_view info_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_GYM_PYTHON_BATCH_H_

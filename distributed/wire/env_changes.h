// A curriculum publishes options of the environment beside the weights. A shard
// whose options differ is built anew, and its snapshots then have them too.

#ifndef TANDEM_DISTRIBUTED_WIRE_ENV_CHANGES_H_
#define TANDEM_DISTRIBUTED_WIRE_ENV_CHANGES_H_

#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

inline constexpr const char* kEnvChanges = "env_changes";
// What UnrollNotes::restarted says then.
inline constexpr const char* kNextStage = "the curriculum has moved on";

// Options that replace the job's.
class EnvChanges {
 public:
  EnvChanges() = default;
  explicit EnvChanges(std::vector<Args::Entry> entries);

  // `data` is weights or a snapshot, which have the entry only if there are
  // changes.
  static EnvChanges In(const TensorDict& data);
  TensorDict AddedTo(const TensorDict& data) const;

  std::vector<Args::Entry> entries() const;
  bool operator==(const EnvChanges&) const = default;

 private:
  std::string bytes_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_WIRE_ENV_CHANGES_H_

#include "tandem/distributed/wire/env_changes.h"

#include "tandem/base/args_bytes.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {

EnvChanges::EnvChanges(std::vector<Args::Entry> entries) {
  if (entries.empty()) return;
  // A resumed run may have them from another line or file.
  for (Args::Entry& entry : entries) entry.place = "the curriculum";
  ByteWriter out;
  WriteEntries(out, entries);
  bytes_ = out.written();
}

EnvChanges EnvChanges::In(const TensorDict& data) {
  EnvChanges changes;
  if (data.Contains(kEnvChanges))
    changes.bytes_ = TensorAsBytes(data[kEnvChanges].cpu());
  return changes;
}

TensorDict EnvChanges::AddedTo(const TensorDict& data) const {
  return bytes_.empty()
             ? data
             : data.ShallowCopy().Set(kEnvChanges, BytesAsTensor(bytes_));
}

std::vector<Args::Entry> EnvChanges::entries() const {
  if (bytes_.empty()) return {};
  ByteReader in(bytes_);
  return ReadEntries(in);
}

}  // namespace tandem::internal

#ifndef TANDEM_DISTRIBUTED_COLLECTIVE_TEXTS_H_
#define TANDEM_DISTRIBUTED_COLLECTIVE_TEXTS_H_

#include <ATen/ops/from_blob.h>

#include <string>
#include <utility>
#include <vector>

#include "tandem/base/status.h"
#include "tandem/distributed/collective/group.h"

namespace tandem::internal {

inline TensorDict AsTensorDict(std::string text) {
  return TensorDict().Set(
      "text",
      at::from_blob(text.data(), {std::ssize(text)}, at::kByte).clone());
}

inline std::string AsText(const TensorDict& data) {
  const at::Tensor bytes = data["text"].cpu();
  return {static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes()};
}

// Group's calls, for any bytes.

inline absl::StatusOr<std::string> BroadcastText(Group& group, std::string text,
                                                 int root = 0) {
  TANDEM_ASSIGN_OR_RETURN(const TensorDict data,
                          group.Broadcast(AsTensorDict(std::move(text)), root));
  return AsText(data);
}

inline absl::StatusOr<std::vector<std::string>> AllGatherTexts(
    Group& group, std::string text) {
  TANDEM_ASSIGN_OR_RETURN(const std::vector<TensorDict> all,
                          group.AllGather(AsTensorDict(std::move(text))));
  std::vector<std::string> texts(all.size());
  std::ranges::transform(all, texts.begin(), AsText);
  return texts;
}

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_COLLECTIVE_TEXTS_H_

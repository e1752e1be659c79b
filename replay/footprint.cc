#include "tandem/replay/footprint.h"

#include <c10/util/accumulate.h>

#include <cstdint>
#include <variant>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/memory.h"
#include "tandem/replay/replay_sampler.h"
#include "tandem/tensordict/encoding/folding.h"

namespace tandem::internal {

double FootprintOf(const ReplayOptions& options, const TensorDict& example) {
  int64_t row_bytes = std::holds_alternative<UniformSampling>(options.sampling)
                          ? 0
                          : kMaxSamplerBytesPerRow;
  for (const auto& [key, leaf] : example.Leaves()) {
    if (options.folder.empty() &&
        options.device.value_or(leaf.device()).is_cpu()) {
      row_bytes +=
          c10::multiply_integers(leaf.sizes().slice(example.batch_dims())) *
          leaf.element_size();
    }
  }
  // A step of a stack has one new frame.
  for (const Chunking& cut : ChunkingsOf(example)) {
    const at::Tensor leaf = example[cut.key];
    if (!options.folder.empty() ||
        !options.device.value_or(leaf.device()).is_cpu())
      continue;
    const int64_t chunks =
        2 * c10::multiply_integers(
                cut.NumbersShape(leaf).slice(example.batch_dims()));
    row_bytes += static_cast<int64_t>(cut.bytes) * (1 - chunks) +
                 chunks * int64_t{sizeof(int32_t)};
  }
  return static_cast<double>(row_bytes) * static_cast<double>(options.capacity);
}

void CheckFitsMemory(const ReplayOptions& options, double bytes) {
  if (bytes <= static_cast<double>(PhysicalMemory())) return;
  const bool folder_helps = bytes > FootprintOf(options, {});
  throw ArgError(absl::StrCat(
      "a replay buffer of ", options.capacity, " rows would take ",
      static_cast<int64_t>(bytes / (1 << 20)), " MiB, and this machine has ",
      PhysicalMemory() >> 20, "; make it smaller",
      folder_helps ? ", or give it a folder" : ""));
}

}  // namespace tandem::internal

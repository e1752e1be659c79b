// What Atari steps cost on the wire, in a replay buffer and in a checkpoint.
// docs/scale.md says how to make ROLLOUT. SCRATCH is a new folder with room for
// 8 GB, and is removed afterwards.
//
//   ./bazelw run //benchmarks:pixels -- ROLLOUT SCRATCH
#include <ATen/Parallel.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/zeros.h>
#include <sys/resource.h>

#include <filesystem>
#include <iostream>

#include "absl/strings/str_format.h"
#include "tandem/base/deadline.h"
#include "tandem/base/process/heap.h"
#include "tandem/base/status.h"
#include "tandem/distributed/wire/packing.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/checkpoint/checkpoint_writer.h"

namespace tandem::internal {
namespace {

void Wire(const TensorDict& unroll) {
  constexpr int kRepeats = 50;
  const auto frames = static_cast<double>(unroll["action"].numel());
  const auto microseconds = [&](const auto& work) {
    const Stopwatch watch;
    for (int i = 0; i < kRepeats; ++i) work();
    return 1e6 * watch.Seconds() / kRepeats / frames;
  };
  const auto bytes = [&](const Folded& data) {
    return static_cast<double>(DataBytes(data.rows) + DataBytes(data.chunks)) /
           frames;
  };
  const Folded packed = Pack(unroll);
  absl::PrintF(
      "bytes of a frame: %.0f as collected, %.0f folded, %.0f packed\n",
      bytes({.rows = unroll}), bytes(Fold(unroll)), bytes(packed));
  absl::PrintF("microseconds for a frame: %.1f to pack, %.1f to unpack\n",
               microseconds([&] { Pack(unroll); }),
               microseconds([&] { Unpack(packed, unroll); }));
}

// The worst case, in which no frame ever comes again.
void Fill(ReplayBuffer& buffer) {
  constexpr int64_t kSteps = 100;
  const at::Tensor frames = at::randint(256, {kSteps + 4, 84, 84}, at::kByte);
  const at::Tensor stamps = frames.flatten(1).view(at::kLong).select(1, 0);
  const at::Tensor stacks = frames.unfold(0, 4, 1).permute({0, 3, 1, 2});
  for (int64_t i = 0; i < kSteps + 4; ++i) stamps[i].fill_(i);
  while (buffer.size() < buffer.options().capacity) {
    buffer.Extend(
        {{{"observation", stacks.slice(0, 0, kSteps)},
          {"action", at::zeros({kSteps}, at::kLong)},
          {{"next", "observation"}, stacks.slice(0, 1)},
          {{"next", "reward"}, at::zeros({kSteps, 1})},
          {{"next", "terminated"}, at::zeros({kSteps, 1}, at::kBool)}},
         {kSteps}});
    frames.slice(0, 0, 4).copy_(frames.slice(0, kSteps));
    stamps.slice(0, 4).add_(kSteps + 4);
  }
}

void Replay(const std::filesystem::path& scratch) {
  ReplayBuffer buffer({.capacity = 1'000'000});
  Fill(buffer);
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  absl::PrintF("peak GB of the process with a million steps: %.2f\n",
               static_cast<double>(usage.ru_maxrss) * 1024 / 1e9);
  Group alone;
  const Stopwatch watch;
  CheckpointWriter writer(alone, scratch,
                          {.manifest = {.learners = 1}, .replays = {&buffer}},
                          /*keep=*/1);
  const double held_s = watch.Seconds();
  OrThrow(writer.Finish());
  absl::PrintF("seconds for their checkpoint: %.4f held up, %.1f in all\n",
               held_s, watch.Seconds());
}

}  // namespace
}  // namespace tandem::internal

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
int main(int argc, char** argv) {
  namespace internal = tandem::internal;
  const absl::Status status = internal::Catching([&] {
    if (argc != 3 || !std::filesystem::create_directory(argv[2]))
      return absl::InvalidArgumentError("give a rollout and a new folder");
    internal::KeepFreedMemory();
    at::set_num_threads(1);
    internal::Wire(internal::OrThrow(tandem::Load(argv[1])));
    internal::Replay(argv[2]);
    std::filesystem::remove_all(argv[2]);
    return absl::OkStatus();
  });
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}

#include "tandem/replay/replay_buffer.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/replay/footprint.h"
#include "tandem/replay/held_rows.h"
#include "tandem/replay/prioritized_sampler.h"
#include "tandem/replay/replay_sampler.h"
#include "tandem/replay/slice_sampler.h"
#include "tandem/replay/storage.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem {
namespace {

constexpr int64_t kFormatVersion = 1;

constexpr int64_t kMaxCapacity = int64_t{1} << 31;

std::unique_ptr<internal::ReplaySampler> SamplerFor(
    const ReplayOptions& options) {
  TORCH_CHECK(options.capacity >= 1 && options.capacity <= kMaxCapacity,
              "a replay buffer's capacity must be from 1 to ", kMaxCapacity,
              ", not ", options.capacity);
  internal::CheckFitsMemory(options, internal::FootprintOf(options, {}));
  return std::visit(
      [&](const auto& way) {
        return internal::MakeSampler(way, options.capacity);
      },
      options.sampling);
}

at::Tensor NumbersAt(const std::vector<int64_t>& slots,
                     const internal::Ring& ring) {
  const at::Tensor numbers = at::empty({std::ssize(slots)}, at::kLong);
  const int64_t cursor = ring.SlotOf(ring.written);
  std::ranges::transform(slots, numbers.data_ptr<int64_t>(), [&](int64_t slot) {
    return ring.written - cursor + slot - (slot < cursor ? 0 : ring.capacity);
  });
  return numbers;
}

void CheckLacks(const TensorDict& rows, const Key& key) {
  TORCH_CHECK(!rows.Contains(key), "a replay buffer cannot keep ", key,
              ", which it sets in each sample; rename or erase it");
}

TensorDict LastRows(const TensorDict& rows, int64_t count) {
  return rows.Apply(
      [&](const at::Tensor& leaf) { return leaf.slice(0, -count); }, {count});
}

int64_t Number(const TensorDict& save, const char* key) {
  return save[key].item<int64_t>();
}

}  // namespace

struct ReplayBuffer::State {
  explicit State(ReplayOptions given)
      : options(std::move(given)),
        ring{.capacity = options.capacity},
        sampler(SamplerFor(options)) {
    TORCH_CHECK(
        options.folder.empty() || options.device.value_or(at::kCPU).is_cpu(),
        "a replay buffer in a folder is on the CPU");
    if (!options.folder.empty()) options.device = at::kCPU;
  }

  // As they are kept, with one batch dim.
  TensorDict RowsOf(const TensorDict& data) const {
    const TensorDict given =
        options.transform == nullptr
            ? data
            : options.transform->Inverse(data.ShallowCopy(), {});
    TensorDict rows =
        Reshape(given, {c10::multiply_integers(given.batch_size())});
    CheckLacks(rows, "index");
    if (std::holds_alternative<PrioritizedSampling>(options.sampling))
      CheckLacks(rows, "weight");
    return rows;
  }

  void Fit(const TensorDict& rows) {
    if (storage != nullptr) {
      storage->Check(rows);
      return;
    }
    internal::CheckFitsMemory(options, internal::FootprintOf(options, rows));
    storage = std::make_unique<internal::Storage>(
        options.device ? rows.To(*options.device) : rows, ring.capacity,
        options.folder);
  }

  double ForeseenChunkBytes() const {
    constexpr size_t kEnoughToTell = size_t{1} << 27;
    if (storage == nullptr || storage->ChunkBytes() < kEnoughToTell) return 0;
    return static_cast<double>(storage->ChunkBytes()) /
           static_cast<double>(std::max<int64_t>(ring.size(), 1)) *
           static_cast<double>(ring.capacity);
  }

  internal::PrioritizedSampler& Prioritized() const {
    auto* prioritized =
        dynamic_cast<internal::PrioritizedSampler*>(sampler.get());
    TORCH_CHECK(prioritized != nullptr,
                "this replay buffer has no PrioritizedSampling");
    return *prioritized;
  }

  std::mutex mutex;  // Guards the rest, and the transform.
  ReplayOptions options;
  internal::Ring ring;
  std::unique_ptr<internal::ReplaySampler> sampler;
  std::unique_ptr<internal::Storage> storage;
  internal::HeldRows held;
};

ReplayBuffer::ReplayBuffer(ReplayOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}

ReplayBuffer::~ReplayBuffer() = default;

const ReplayOptions& ReplayBuffer::options() const { return state_->options; }

int64_t ReplayBuffer::size() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->ring.size();
}

int64_t ReplayBuffer::written() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->ring.written;
}

std::optional<at::Device> ReplayBuffer::device() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->storage == nullptr ? std::nullopt : state_->storage->device();
}

void ReplayBuffer::Reserve(const TensorDict& example) {
  const std::scoped_lock lock(state_->mutex);
  state_->Fit(state_->RowsOf(example));
}

void ReplayBuffer::Extend(const TensorDict& data,
                          const ReplayStreams& streams) {
  const std::scoped_lock lock(state_->mutex);
  internal::Ring& ring = state_->ring;
  const TensorDict rows = state_->RowsOf(data);
  const int64_t count = rows.batch_size()[0];
  TORCH_CHECK(count <= ring.capacity, "cannot write ", count,
              " rows at once into a replay buffer of ", ring.capacity);
  if (count == 0) return;
  const bool first = state_->storage == nullptr;
  state_->Fit(rows);
  internal::CheckFitsMemory(state_->options, state_->ForeseenChunkBytes());
  state_->held.CopyBefore(ring.written + count - ring.capacity,
                          *state_->storage, ring);
  try {
    state_->sampler->Add(
        ring, {.rows = rows,
               .first_stream = streams.first,
               .streams =
                   data.batch_dims() < 2 ? 1 : count / data.batch_size().back(),
               .continues = streams.continues});
  } catch (...) {
    if (first) state_->storage.reset();
    throw;
  }
  state_->storage->Write(ring, ring.written, rows);
  ring.written += count;
}

TensorDict ReplayBuffer::Sample(int64_t count, const Context& context) {
  const std::scoped_lock lock(state_->mutex);
  TORCH_CHECK(count >= 1, "a sample needs at least one row, not ", count);
  TORCH_CHECK(state_->ring.written > 0,
              "cannot sample from an empty replay buffer");
  Rng rng = context.NewStream();
  const std::vector<int64_t> slots =
      state_->sampler->Draw(state_->ring, count, rng);
  const TensorDict sample =
      state_->sampler->Finish(state_->storage->Gather(slots).Set(
                                  "index", NumbersAt(slots, state_->ring)),
                              slots);
  return state_->options.transform == nullptr
             ? sample
             : state_->options.transform->Forward(sample, context);
}

TensorDict internal::DrawSlots(ReplayBuffer& buffer, int64_t count, Rng& rng) {
  ReplayBuffer::State& state = *buffer.state_;
  const std::scoped_lock lock(state.mutex);
  Rng stream = rng.Split();
  const std::vector<int64_t> slots =
      state.sampler->Draw(state.ring, count, stream);
  return state.sampler->Finish(
      {{{"slot", at::tensor(slots)}, {"index", NumbersAt(slots, state.ring)}},
       {count}},
      slots);
}

TensorDict internal::RowsInSlots(const ReplayBuffer& buffer,
                                 const TensorDict& drawn) {
  const std::scoped_lock lock(buffer.state_->mutex);
  return buffer.state_->storage->Gather(drawn["slot"])
      .Update(drawn.Select({"index", "weight"}, /*strict=*/false));
}

void internal::HoldRows(const ReplayBuffer& buffer,
                        const std::map<int64_t, int64_t>& runs) {
  const std::scoped_lock lock(buffer.state_->mutex);
  buffer.state_->held.HoldOnly(runs);
}

internal::Folded internal::TakeHeldRows(const ReplayBuffer& buffer,
                                        int64_t first) {
  ReplayBuffer::State& state = *buffer.state_;
  const std::scoped_lock lock(state.mutex);
  return state.held.Take(first, *state.storage, state.ring);
}

double internal::ForeseenChunkBytes(const ReplayBuffer& buffer) {
  const std::scoped_lock lock(buffer.state_->mutex);
  return buffer.state_->ForeseenChunkBytes();
}

TensorDict ReplayBuffer::Rows(int64_t first, int64_t count) const {
  const std::scoped_lock lock(state_->mutex);
  const internal::Ring& ring = state_->ring;
  TORCH_CHECK(
      first >= ring.oldest() && count >= 1 && count <= ring.written - first,
      "cannot read ", count, " rows from the index ", first,
      ": the replay buffer has ", ring.size(), " from ", ring.oldest());
  return state_->storage->Read(ring, first, count);
}

void ReplayBuffer::UpdatePriorities(const at::Tensor& index,
                                    const at::Tensor& priorities) {
  const std::scoped_lock lock(state_->mutex);
  state_->Prioritized().Update(state_->ring, index, priorities);
}

void ReplayBuffer::SetBeta(double beta) {
  const std::scoped_lock lock(state_->mutex);
  state_->Prioritized().SetBeta(beta);
}

TensorDict ReplayBuffer::Save(int64_t since) const {
  const std::scoped_lock lock(state_->mutex);
  const internal::Ring& ring = state_->ring;
  const int64_t count =
      ring.written - std::clamp(since, ring.oldest(), ring.written);
  return {{{"format_version", internal::Int64Scalar(kFormatVersion)},
           {"capacity", internal::Int64Scalar(ring.capacity)},
           {"written", internal::Int64Scalar(ring.written)},
           {"sampling", internal::Int64Scalar(static_cast<int64_t>(
                            state_->options.sampling.index()))},
           {"sampler", state_->sampler->Save(ring)},
           {"rows", count == 0 ? TensorDict({0})
                               : state_->storage->Read(
                                     ring, ring.written - count, count)}},
          {}};
}

void ReplayBuffer::Load(const std::vector<TensorDict>& saves) {
  const std::scoped_lock lock(state_->mutex);
  TORCH_CHECK(!saves.empty(), "there is no save to load");
  const internal::Ring ring = {.capacity = state_->ring.capacity,
                               .written = Number(saves.back(), "written")};
  // With the number of its first row.
  std::vector<std::pair<int64_t, internal::Folded>> parts;
  int64_t next = ring.oldest();
  for (const TensorDict& save : saves) {
    TORCH_CHECK(Number(save, "format_version") == kFormatVersion,
                "the save has version ", Number(save, "format_version"),
                ", and this build reads version ", kFormatVersion);
    TORCH_CHECK(Number(save, "capacity") == ring.capacity &&
                    std::cmp_equal(Number(save, "sampling"),
                                   state_->options.sampling.index()),
                "the save is of a replay buffer with another capacity or way "
                "of sampling");
    const TensorDict rows = save.GetNested("rows");
    const int64_t count = Number(save, "written") - next;
    if (count <= 0) continue;
    TORCH_CHECK(rows.batch_dims() == 1 && count <= rows.batch_size()[0] &&
                    next + count <= ring.written,
                "the saves are out of order, or lack the row with the index ",
                next);
    // Only the parts of a checkpoint come folded.
    parts.emplace_back(next, internal::Folded{LastRows(rows, count),
                                              save.Contains("chunks")
                                                  ? save.GetNested("chunks")
                                                  : TensorDict()});
    next += count;
  }
  TORCH_CHECK(ring.written >= 0, "the save has a negative count of rows");
  std::unique_ptr<internal::ReplaySampler> sampler =
      SamplerFor(state_->options);
  sampler->Load(ring, saves.back().GetNested("sampler"));
  for (const auto& [first, part] : parts)
    state_->Fit(internal::Unfold({LastRows(part.rows, 1), part.chunks}));
  if (state_->storage != nullptr) {
    state_->held.CopyBefore(state_->ring.written, *state_->storage,
                            state_->ring);
  }
  for (const auto& [first, part] : parts)
    state_->storage->Write(ring, first, internal::Unfold(part));
  state_->ring = ring;
  state_->sampler = std::move(sampler);
}

}  // namespace tandem

#include "tandem/replay/slice_sampler.h"

#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros_like.h>

#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "tandem/replay/sum_tree.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

// The steps of a stream need not be neighbours in the ring, so each is linked
// to the next. A slot has weight while a whole slice starts there; being that
// slice's oldest row, it is the first to be overwritten.
class SliceSampler final : public ReplaySampler {
 public:
  SliceSampler(SliceSampling options, int64_t capacity)
      : options_(std::move(options)), starts_(capacity), following_(capacity) {
    TORCH_CHECK(options_.length >= 1 && options_.length <= capacity,
                "a slice's length must be from 1 to the capacity ", capacity,
                ", not ", options_.length);
  }

  void Add(const Ring& ring, const Arrival& arrival) override {
    const std::vector<uint8_t> done =
        ToVector<uint8_t>(arrival.rows.Get(options_.done));
    TORCH_CHECK(std::ssize(done) == arrival.rows.batch_size()[0],
                "slices need one ", options_.done, " for each row");
    const int64_t steps = std::ssize(done) / arrival.streams;
    for (int64_t row = 0; row < std::ssize(done); ++row) {
      std::deque<int64_t>& tail = tails_[arrival.first_stream + row / steps];
      if (row % steps == 0 && !arrival.continues) tail.clear();
      Link(ring, ring.written + row, tail);
      if (done[row] != 0) tail.clear();
    }
    starts_.Refresh();
  }

  std::vector<int64_t> Draw(const Ring& /*ring*/, int64_t count,
                            Rng& rng) override {
    TORCH_CHECK(starts_.total() > 0, "no episode in the replay buffer has ",
                options_.length, " steps");
    std::vector<int64_t> slots;
    for (int64_t slot : starts_.Find(UniformShares(count, rng))) {
      for (int64_t step = 0; step < options_.length; ++step)
        slots.push_back(std::exchange(slot, following_[slot]));
    }
    return slots;
  }

  TensorDict Finish(TensorDict rows,
                    const std::vector<int64_t>& slots) const override {
    TensorDict slices =
        Reshape(rows, {std::ssize(slots) / options_.length, options_.length});
    const at::Tensor is_init =
        at::zeros_like(slices.Get(options_.done), at::kBool);
    is_init.select(1, 0).fill_(true);
    return slices.Set("is_init", is_init);
  }

  TensorDict Save(const Ring& ring) const override {
    std::vector<int64_t> starts;
    for (int64_t slot = 0; slot < ring.size(); ++slot) {
      if (starts_.weight(slot) > 0) starts.push_back(slot);
    }
    std::vector<int64_t> tails;
    for (const auto& [stream, tail] : tails_) {
      for (const int64_t number : tail)
        tails.insert(tails.end(), {stream, number});
    }
    return {{{"length", Int64Scalar(options_.length)},
             {"starts", at::tensor(starts)},
             {"following",
              at::tensor(at::ArrayRef(following_).slice(0, ring.size()))},
             {"tails", at::tensor(tails)}},
            {}};
  }

  void Load(const Ring& ring, const TensorDict& state) override {
    TORCH_CHECK(state["length"].item<int64_t>() == options_.length,
                "the save is for slices of another length");
    for (const int64_t slot : SlotsIn(state["starts"], ring))
      starts_.Set(slot, 1);
    starts_.Refresh();
    const size_t capacity = following_.size();
    following_ = SlotsIn(state["following"], ring);
    following_.resize(capacity);
    const std::vector<int64_t> tails = ToVector<int64_t>(state["tails"]);
    for (size_t i = 0; i + 1 < tails.size(); i += 2) {
      TORCH_CHECK(tails[i + 1] >= 0 && tails[i + 1] < ring.written,
                  "the save names a row that was never written");
      tails_[tails[i]].push_back(tails[i + 1]);
    }
  }

 private:
  void Link(const Ring& ring, int64_t number, std::deque<int64_t>& tail) {
    starts_.Set(ring.SlotOf(number), 0);
    while (!tail.empty() && tail.front() <= number - ring.capacity)
      tail.pop_front();
    if (!tail.empty())
      following_[ring.SlotOf(tail.back())] = ring.SlotOf(number);
    tail.push_back(number);
    if (std::ssize(tail) < options_.length) return;
    starts_.Set(ring.SlotOf(tail.front()), 1);
    tail.pop_front();
  }

  SliceSampling options_;
  SumTree starts_;
  std::vector<int64_t> following_;  // From slot to slot.
  // For each stream, the numbers of its episode's last rows: fewer than a slice
  // has.
  std::map<int64_t, std::deque<int64_t>> tails_;
};

}  // namespace

std::unique_ptr<ReplaySampler> MakeSampler(const SliceSampling& options,
                                           int64_t capacity) {
  return std::make_unique<SliceSampler>(options, capacity);
}

}  // namespace tandem::internal

#ifndef TANDEM_OBJECTIVES_HEADS_FUSED_NETWORK_H_
#define TANDEM_OBJECTIVES_HEADS_FUSED_NETWORK_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tandem/kernels/mlp.h"
#include "tandem/modules/module.h"
#include "tandem/modules/plan/fused_mlp.h"
#include "tandem/modules/plan/stock.h"

namespace tandem::internal {

// An Mlp as the fused losses run it: forward and back on one block of rows at a
// time, which therefore stays in the cache, and in memory that lasts from one
// batch to the next.
class FusedNetwork {
 public:
  static constexpr int64_t kBlockRows = kernels::PackedMlp::kBlockRows;

  // One thread's work on its rows of a batch.
  class Pass {
   public:
    Pass(std::span<const kernels::Dense> layers, kernels::Activation activation,
         bool trainable);

    // Takes the weights as they are now.
    void Start();
    // Up to kBlockRows rows. The input must last until the block is done with,
    // and the result lasts until the next block.
    const float* Forward(const float* input, int64_t rows);
    // To be filled in before either of the next two.
    float* output_gradient() { return output_gradient_.data(); }
    // Adds the block to the parameters' gradients.
    void Backward();
    // Gives the gradient of the block's input instead.
    const float* InputGradient();
    // After the last Backward.
    void Finish();

   private:
    friend class FusedNetwork;

    std::vector<kernels::Dense> layers_;
    kernels::PackedMlp packed_;
    kernels::PackedMlp::Sums sums_;
    const float* input_ = nullptr;
    int64_t rows_ = 0;
    hwy::AlignedVector<float> saved_;
    std::vector<float> output_;
    std::vector<float> output_gradient_;
    std::vector<float> input_gradient_;
    // As the parameters are laid out; `gradients_` points into it.
    std::vector<float> flat_gradients_;
    std::vector<kernels::Dense> gradients_;
  };

  // `stage` is a Stock::kMlp, and must outlive this.
  FusedNetwork(const TensorDictModule& stage, bool trainable);

  const Key& in_key() const { return stage_.in_keys().front(); }
  const Key& out_key() const { return stage_.out_keys().front(); }

  // Begins a batch, or returns false if the kernels do not apply to it.
  bool Prepare(int64_t rows);

  // These hold after Prepare.
  int64_t inputs() const { return layers_.front().inputs; }
  int64_t outputs() const { return layers_.back().outputs; }
  // The multiplications in one row's forward pass.
  int64_t work() const;
  // Before the threads start: makes so many passes.
  void ReservePasses(int64_t parts);
  Pass& operator[](int64_t part) { return *passes_[part]; }

  // Adds those of all passes to the parameters' own, in order.
  void AddGradients(double weight) const;

 private:
  const TensorDictModule& stage_;
  const MlpLayers& mlp_;
  bool trainable_;
  std::vector<kernels::Dense> layers_;
  std::vector<std::unique_ptr<Pass>> passes_;
  int64_t parts_ = 0;
};

// Calls task(first row, rows) for each block of these rows.
template <typename Task>
void ForEachBlock(int64_t first, int64_t rows, Task task) {
  for (const int64_t end = first + rows; first < end;
       first += FusedNetwork::kBlockRows) {
    task(first, std::min(FusedNetwork::kBlockRows, end - first));
  }
}

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_FUSED_NETWORK_H_

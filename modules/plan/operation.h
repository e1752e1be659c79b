#ifndef TANDEM_MODULES_PLAN_OPERATION_H_
#define TANDEM_MODULES_PLAN_OPERATION_H_

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "tandem/kernels/dense.h"
#include "tandem/modules/module.h"

namespace tandem::internal::plan {

// The number of a value in a plan. Each is a row-major matrix, with a row for
// each element of the batch, and is written once.
using Slot = int;

// Where a slot is in memory.
struct Place {
  char* value = nullptr;
  int64_t row_bytes = 0;
  // Null unless it has one in this backward pass. Only float32 slots do.
  float* gradient = nullptr;
};

// The rows that one call of an operation works on: whole sequences of `steps`.
struct Block {
  const Place* places;
  // Of the block, in each place.
  int64_t first;
  int64_t rows;
  int64_t steps;
  // How many rows before these the operation must remember for Backward.
  int64_t remembered;
  // What Draw gave for these rows. Null if actions are deterministic.
  const float* noise = nullptr;
  // Whether Backward adds to the parameters' gradients.
  bool to_parameters = true;

  template <typename T = float>
  T* value(Slot slot) const {
    return reinterpret_cast<T*>(places[slot].value +
                                first * places[slot].row_bytes);
  }
  // Null for an output whose gradient is zero, and an input that needs none.
  float* gradient(Slot slot) const {
    const Place& place = places[slot];
    const size_t offset = first * place.row_bytes / sizeof(float);
    return place.gradient == nullptr ? nullptr : &place.gradient[offset];
  }
};

// The rows that one call of Draw is for, among those of the whole batch.
struct DrawnRows {
  int64_t first;
  int64_t rows;
  int64_t batch_rows;
};

// What the executor has to know of an operation.
struct Signature {
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  // Its float32 parameters and buffers, which stay in the module.
  std::vector<const at::Tensor*> tensors;
  // The multiplications in one row's forward pass.
  int64_t work = 0;
  // The random numbers for each row.
  int64_t noise_width = 0;
  bool differentiable = true;
};

// A step of a plan that works on plain memory. Each thread runs a copy of its
// own, so an operation may keep packed weights and scratch buffers.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual std::unique_ptr<Operation> Copy() const = 0;

  // Fills in `noise_width` numbers for each row, drawing as the module does.
  virtual void Draw(Rng& /*rng*/, const DrawnRows& /*chunk*/,
                    float* /*noise*/) const {}

  // Takes the weights as they are now, and clears the sums of their gradients.
  virtual void Start(bool /*trainable*/) {}
  virtual void Forward(const Block& block) = 0;
  // At most once for each Forward. Adds to the inputs' gradients and the sums.
  virtual void Backward(const Block& /*block*/) {}
  // Adds the sums to the parameters' own gradients, on the calling thread.
  virtual void AddGradients() const {}
};

template <typename Self>
class Copyable : public Operation {
 public:
  std::unique_ptr<Operation> Copy() const final {
    return std::make_unique<Self>(static_cast<const Self&>(*this));
  }

 private:
  friend Self;
  Copyable() = default;
};

// The block's part of what an operation remembers, at `width` floats a row.
inline float* SavedForBackward(kernels::Floats& memory, const Block& block,
                               int64_t width) {
  memory.resize(
      std::max<size_t>(memory.size(), (block.remembered + block.rows) * width));
  return memory.data() + block.remembered * width;
}

// That of a float32 parameter on the CPU, which starts at zero if it has none
// yet. Null if it is frozen.
float* GradientOf(const at::Tensor& parameter);

// Whether its gradient passes a hook, which only autograd would call.
bool IsHooked(const at::Tensor& parameter);

}  // namespace tandem::internal::plan

#endif  // TANDEM_MODULES_PLAN_OPERATION_H_

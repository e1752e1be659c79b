#ifndef TANDEM_KERNELS_RECURRENT_H_
#define TANDEM_KERNELS_RECURRENT_H_

#include <array>
#include <cstdint>
#include <vector>

#include "tandem/kernels/cells.h"
#include "tandem/kernels/dense.h"

namespace tandem::internal::kernels {

// One layer's parameters, or their gradients, laid out as in torch::nn::GRU and
// LSTM. Any of the gradients, and both biases, may be null.
struct RecurrentLayer {
  float* input_weight;
  float* state_weight;
  float* input_bias;
  float* state_bias;
};

// Rows of row-major matrices: all steps of one sequence, then those of the
// next.
struct Sequences {
  int64_t count;
  int64_t steps;
  // For each row, whether the state is zeroed before it.
  const bool* restarts;
  // Between the rows of a state, in floats.
  int64_t state_stride;
};

// One GRU or LSTM layer with a copy of its weights, and the sums of their
// gradients. Only the state's products are taken step by step; the input's, and
// the parameters' gradients, are taken for all steps at once. Not thread-safe.
class PackedRecurrent {
 public:
  // h, and for an LSTM c.
  template <typename T>
  using States = std::array<T*, 2>;

  // `trainable` permits Backward.
  PackedRecurrent(bool lstm, int64_t inputs, int64_t hidden, bool trainable);

  // Also clears the sums.
  void Pack(const RecurrentLayer& layer);

  // How many floats Forward saves for each row.
  int64_t saved_width() const {
    return padded_inputs_ + (gates_ + 3) * padded_;
  }

  // Reads `states` in each sequence's first row, or zeros for a null one.
  // Writes h to `output`, and the states after each step to `reached`.
  void Forward(const Sequences& sequences, const float* input,
               States<const float> states, float* output, States<float> reached,
               float* saved);

  // Uses up `saved`. Adds to `input_gradient`, and with `to_parameters` to the
  // sums. Any gradient may be null.
  void Backward(const Sequences& sequences, float* saved,
                const float* output_gradient,
                States<const float> reached_gradients, bool to_parameters,
                float* input_gradient);

  void AddGradientsTo(const RecurrentLayer& gradients) const;

 private:
  // The matrices in `saved`. Their rows are in order of time, then sequence.
  struct Saved {
    float* input;
    std::array<float*, 4> gates;
    // What each step starts from.
    States<float> before;
    float* kept;
  };

  Saved Within(float* saved, int64_t rows) const;
  CellStep StepAt(const Saved& saved, int64_t t, int64_t count) const;
  // Of the state's linear map for this gate, after Backward.
  const float* StateGradient(const Saved& saved, int64_t gate) const;
  void AddToSums(const Saved& saved, int64_t rows);

  bool lstm_;
  int64_t gates_;
  int64_t inputs_;
  int64_t hidden_;
  int64_t padded_inputs_;
  int64_t padded_;
  // For each gate.
  std::vector<PackedDense> from_input_;
  std::vector<PackedDense> from_state_;
  std::vector<PackedDense::Sums> input_sums_;
  std::vector<PackedDense::Sums> state_sums_;
  Floats scratch_;
};

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_RECURRENT_H_

#include "tandem/kernels/recurrent.h"

#include <algorithm>
#include <cstdint>

#include "tandem/kernels/arrays.h"

namespace tandem::internal::kernels {
namespace {

float* Past(float* start, int64_t floats) {
  return start == nullptr ? nullptr : start + floats;
}

// In a matrix with a row for each sequence.
void ZeroRestarted(const Sequences& sequences, int64_t t, int64_t width,
                   float* matrix) {
  for (int64_t s = 0; s < sequences.count; ++s) {
    if (sequences.restarts[s * sequences.steps + t])
      std::fill_n(matrix + s * width, width, 0.0F);
  }
}

}  // namespace

PackedRecurrent::PackedRecurrent(bool lstm, int64_t inputs, int64_t hidden,
                                 bool trainable)
    : lstm_(lstm),
      gates_(lstm ? 4 : 3),
      inputs_(inputs),
      hidden_(hidden),
      padded_inputs_(Padded(inputs)),
      padded_(Padded(hidden)),
      from_input_(gates_,
                  PackedDense({inputs, hidden, padded_inputs_}, trainable)),
      from_state_(gates_, PackedDense({hidden, hidden, padded_}, trainable)) {
  if (!trainable) return;
  input_sums_.assign(gates_, PackedDense::Sums(from_input_.front().shape()));
  state_sums_.assign(gates_, PackedDense::Sums(from_state_.front().shape()));
}

void PackedRecurrent::Pack(const RecurrentLayer& layer) {
  for (int64_t gate = 0; gate < gates_; ++gate) {
    const int64_t row = gate * hidden_;
    from_input_[gate].Pack(layer.input_weight + row * inputs_,
                           Past(layer.input_bias, row));
    from_state_[gate].Pack(layer.state_weight + row * hidden_,
                           Past(layer.state_bias, row));
  }
  for (PackedDense::Sums& sums : input_sums_) sums.Clear();
  for (PackedDense::Sums& sums : state_sums_) sums.Clear();
}

void PackedRecurrent::AddGradientsTo(const RecurrentLayer& gradients) const {
  for (int64_t gate = 0; gate < gates_; ++gate) {
    const int64_t row = gate * hidden_;
    input_sums_[gate].AddTo(Past(gradients.input_weight, row * inputs_),
                            Past(gradients.input_bias, row));
    state_sums_[gate].AddTo(Past(gradients.state_weight, row * hidden_),
                            Past(gradients.state_bias, row));
  }
}

PackedRecurrent::Saved PackedRecurrent::Within(float* saved,
                                               int64_t rows) const {
  const auto matrix = [&](int64_t i) {
    return saved + rows * (padded_inputs_ + i * padded_);
  };
  return {
      .input = saved,
      .gates = {matrix(3), matrix(4), matrix(5), lstm_ ? matrix(6) : nullptr},
      .before = {matrix(0), matrix(1)},
      .kept = matrix(2)};
}

CellStep PackedRecurrent::StepAt(const Saved& saved, int64_t t,
                                 int64_t count) const {
  const int64_t size = count * padded_;
  CellStep step = {.lstm = lstm_,
                   .size = size,
                   .before = saved.before[lstm_ ? 1 : 0] + t * size,
                   .kept = saved.kept + t * size};
  for (int64_t gate = 0; gate < gates_; ++gate)
    step.gates[gate] = saved.gates[gate] + t * size;
  return step;
}

const float* PackedRecurrent::StateGradient(const Saved& saved,
                                            int64_t gate) const {
  return !lstm_ && gate == 2 ? saved.kept : saved.gates[gate];
}

void PackedRecurrent::Forward(const Sequences& sequences, const float* input,
                              States<const float> states, float* output,
                              States<float> reached, float* saved) {
  const auto [count, steps, restarts, stride] = sequences;
  const int64_t rows = count * steps;
  const int64_t size = count * padded_;
  const int kinds = lstm_ ? 2 : 1;
  const Saved own = Within(saved, rows);
  for (int64_t t = 0; t < steps; ++t) {
    CopyMatrix(input + t * inputs_, steps * inputs_, count, inputs_,
               own.input + t * count * padded_inputs_, padded_inputs_);
  }
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    for (int64_t gate = 0; gate < gates_; ++gate) {
      from_input_[gate].Forward(own.input + first * padded_inputs_,
                                std::min(kBlockRows, rows - first),
                                own.gates[gate] + first * padded_);
    }
  }
  for (int i = 0; i < kinds; ++i) {
    std::fill_n(own.before[i], size, 0.0F);
    if (states[i] != nullptr) {
      CopyMatrix(states[i], steps * stride, count, hidden_, own.before[i],
                 padded_);
    }
  }

  // The state's linear maps, and then the last step's states.
  scratch_.resize(std::max<size_t>(scratch_.size(), (gates_ + 2) * size));
  for (int64_t t = 0; t < steps; ++t) {
    States<float> after = {};
    for (int i = 0; i < kinds; ++i) {
      ZeroRestarted(sequences, t, padded_, own.before[i] + t * size);
      after[i] = t + 1 < steps ? own.before[i] + (t + 1) * size
                               : &scratch_[(gates_ + i) * size];
    }
    for (int64_t gate = 0; gate < gates_; ++gate) {
      from_state_[gate].Forward(own.before[0] + t * size, count,
                                &scratch_[gate * size]);
    }
    StepCell(StepAt(own, t, count), scratch_.data(), after[0], after[1]);
    CopyMatrix(after[0], padded_, count, hidden_, output + t * hidden_,
               steps * hidden_);
    for (int i = 0; i < kinds; ++i) {
      if (reached[i] != nullptr) {
        CopyMatrix(after[i], padded_, count, hidden_, reached[i] + t * stride,
                   steps * stride);
      }
    }
  }
}

void PackedRecurrent::Backward(const Sequences& sequences, float* saved,
                               const float* output_gradient,
                               States<const float> reached_gradients,
                               bool to_parameters, float* input_gradient) {
  const auto [count, steps, restarts, stride] = sequences;
  const int64_t size = count * padded_;
  const Saved own = Within(saved, count * steps);
  scratch_.assign(2 * size + count * padded_inputs_, 0.0F);
  const States<float> carried = {scratch_.data(), scratch_.data() + size};
  float* for_input = scratch_.data() + 2 * size;
  for (int64_t t = steps - 1; t >= 0; --t) {
    if (output_gradient != nullptr) {
      AddMatrix(output_gradient + t * hidden_, steps * hidden_, count, hidden_,
                carried[0], padded_);
    }
    for (int i = 0; i < 2; ++i) {
      if (reached_gradients[i] == nullptr) continue;
      AddMatrix(reached_gradients[i] + t * stride, steps * stride, count,
                hidden_, carried[i], padded_);
    }
    StepCellBackward(StepAt(own, t, count), carried[0], carried[1]);
    for (int64_t gate = 0; t > 0 && gate < gates_; ++gate) {
      from_state_[gate].AddInputGradient(StateGradient(own, gate) + t * size,
                                         count, carried[0]);
    }
    for (float* gradient : carried)
      ZeroRestarted(sequences, t, padded_, gradient);

    if (input_gradient == nullptr) continue;
    std::fill_n(for_input, count * padded_inputs_, 0.0F);
    for (int64_t gate = 0; gate < gates_; ++gate) {
      from_input_[gate].AddInputGradient(own.gates[gate] + t * size, count,
                                         for_input);
    }
    AddMatrix(for_input, padded_inputs_, count, inputs_,
              input_gradient + t * inputs_, steps * inputs_);
  }
  if (to_parameters) AddToSums(own, count * steps);
}

void PackedRecurrent::AddToSums(const Saved& saved, int64_t rows) {
  for (int64_t first = 0; first < rows; first += kBlockRows) {
    const int64_t count = std::min(kBlockRows, rows - first);
    const int64_t at = first * padded_;
    for (int64_t gate = 0; gate < gates_; ++gate) {
      input_sums_[gate].Add(saved.input + first * padded_inputs_,
                            saved.gates[gate] + at, count);
      state_sums_[gate].Add(saved.before[0] + at,
                            StateGradient(saved, gate) + at, count);
    }
  }
}

}  // namespace tandem::internal::kernels

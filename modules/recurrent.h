// GRU and LSTM modules. They read their input, [*batch, input_size]; the flag
// "is_init", [*batch, 1]; and their state, [*batch, layers, hidden_size], which
// is zero if absent. They write the last layer's output, and the new state
// under "next". PrimersFor makes an environment carry the flag and the state.
//
// In step mode, the state is zeroed where "is_init" is true. In sequence mode
// the last batch dim is time: only the first step's state is read, and the
// result equals that of stepping one by one.
//
// Parameters are named, shaped and initialised as in torch::nn::GRU and LSTM:
// "weight_ih_l0" and so on.

#ifndef TANDEM_MODULES_RECURRENT_H_
#define TANDEM_MODULES_RECURRENT_H_

#include <cstdint>

#include "tandem/modules/module.h"
#include "tandem/tensordict/key.h"

namespace tandem {

struct RecurrentOptions {
  // With 0 the module is lazy; see lazy.h.
  int64_t input_size = 0;
  int64_t hidden_size = 0;
  int64_t layers = 1;
  bool bias = true;
  Key in_key = "observation";
  Key out_key = "features";
  // An LSTM has two states, under this key with the suffixes "_h" and "_c".
  Key state_key = "recurrent_state";
};

ModulePtr Gru(const RecurrentOptions& options);
ModulePtr Lstm(const RecurrentOptions& options);

}  // namespace tandem

#endif  // TANDEM_MODULES_RECURRENT_H_

#include "tandem/modules/recurrent.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>

#include <cmath>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/core/cudnn_layer.h"
#include "tandem/modules/func/cells.h"
#include "tandem/modules/func/tree.h"
#include "tandem/modules/lazy.h"
#include "tandem/modules/operations/recurrent_operation.h"
#include "tandem/specs/spec.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem {
namespace {

using internal::ReplacePrefix;
using internal::Tensors;

using internal::kIsInit;

std::vector<Key> InKeys(const RecurrentOptions& options,
                        std::vector<Key> states) {
  states.insert(states.begin(), options.in_key);
  states.emplace_back(kIsInit);
  return states;
}

std::vector<Key> OutKeys(const RecurrentOptions& options,
                         const std::vector<Key>& states) {
  std::vector<Key> keys = {options.out_key};
  for (const Key& key : states) keys.push_back(internal::Next(key));
  return keys;
}

ModuleOptions Declarations(const RecurrentOptions& options,
                           const std::vector<Key>& states) {
  TORCH_CHECK(
      options.hidden_size > 0 && options.layers > 0 && options.input_size >= 0,
      "a recurrent module cannot have input_size ", options.input_size,
      ", hidden_size ", options.hidden_size, " and ", options.layers,
      " layers");
  Composite inputs = {{kIsInit, Categorical(2, {1}, at::kBool)}};
  if (options.input_size > 0)
    inputs.Set(options.in_key, Unbounded({options.input_size}));
  Composite state;
  for (const Key& key : states)
    state.Set(key, Unbounded({options.layers, options.hidden_size}));
  return {
      .spec = Composite{{options.out_key, Unbounded({options.hidden_size})}},
      .optional_keys = states,
      .input_spec = inputs,
      .state_spec = state};
}

// A GRU has one state, and an LSTM two.
class Recurrent final : public TensorDictModule {
 public:
  Recurrent(const RecurrentOptions& options, const std::vector<Key>& states)
      : TensorDictModule(InKeys(options, states), OutKeys(options, states),
                         Declarations(options, states)),
        options_(options),
        states_(states) {
    internal::PartsOf(*this).lower = [](TensorDictModule& self,
                                        internal::plan::Lowering& lowering) {
      const auto& own = static_cast<const Recurrent&>(self);
      return LowerRecurrent(own.options_, own.states_, self, lowering);
    };
    if (options.input_size > 0) {
      Build(options.input_size);
    } else {
      start_.Defer(*this);
    }
  }

  std::string name() const override { return is_lstm() ? "Lstm" : "Gru"; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<Recurrent>(*this);
  }

 private:
  bool is_lstm() const { return states_.size() == 2; }

  void Build(int64_t input_size) {
    options_.input_size = input_size;
    internal::PartsOf(*this).inputs.Set(options_.in_key,
                                        Unbounded({input_size}));
    const int64_t hidden = options_.hidden_size;
    const int64_t gates = (is_lstm() ? 4 : 3) * hidden;
    const double bound = 1 / std::sqrt(hidden);
    for (int64_t layer = 0; layer < options_.layers; ++layer) {
      const auto add = [&](const char* name, at::IntArrayRef shape) {
        AddParameter(absl::StrCat(name, layer),
                     at::empty(shape).uniform_(-bound, bound));
      };
      add("weight_ih_l", {gates, layer == 0 ? input_size : hidden});
      add("weight_hh_l", {gates, hidden});
      if (!options_.bias) continue;
      add("bias_ih_l", {gates});
      add("bias_hh_l", {gates});
    }
  }

  internal::RecurrentWeights WeightsOf(int64_t layer) const {
    const auto* own =
        &internal::PartsOf(*this).tensors[layer * (options_.bias ? 4 : 2)];
    if (!options_.bias) return {own[0].value, own[1].value};
    return {own[0].value, own[1].value, own[2].value, own[3].value};
  }

  void CheckShape(const TensorDict& data, const Key& key,
                  const at::Tensor& value, at::IntArrayRef own) const {
    const c10::DimVector expected = ReplacePrefix(own, 0, data.batch_size());
    TORCH_CHECK(value.sizes() == at::IntArrayRef(expected), "the ", name(),
                " needs ", key, " to have the shape ",
                at::IntArrayRef(expected), ", not ", value.sizes());
  }

  // `time` is the dim of the steps, in all but `states`. Returns each state
  // after each step.
  Tensors RunLayer(int64_t layer, const at::Tensor& input,
                   const at::Tensor& is_init, Tensors states,
                   int64_t time) const {
    const internal::RecurrentWeights weights = WeightsOf(layer);
    if (!input.is_cpu() && input.numel() > 0 && KernelsEnabled() &&
        internal::DispatchIsPlain()) {
      const int64_t steps = input.size(time);
      for (at::Tensor& state : states)
        state = state.reshape({-1, options_.hidden_size});
      states = RunInCudnn(weights, input.reshape({-1, steps, input.size(-1)}),
                          is_init.reshape({-1, steps, 1}), std::move(states));
      for (at::Tensor& state : states) {
        state = state.reshape(ReplacePrefix({options_.hidden_size}, 0,
                                            input.sizes().slice(0, time + 1)));
      }
      return states;
    }
    const Tensors restarts = is_init.unbind(time);
    const Tensors from_input =
        at::linear(input, weights.input, weights.input_bias).unbind(time);
    std::vector<Tensors> histories(states.size());
    for (size_t t = 0; t < restarts.size(); ++t) {
      for (at::Tensor& state : states) state = at::where(restarts[t], 0, state);
      const at::Tensor from_state =
          at::linear(states[0], weights.state, weights.state_bias);
      if (is_lstm()) {
        std::tie(states[0], states[1]) =
            internal::LstmCell(from_input[t], from_state, states[1]);
      } else {
        states[0] = internal::GruCell(from_input[t], from_state, states[0]);
      }
      for (size_t i = 0; i < states.size(); ++i)
        histories[i].push_back(states[i]);
    }
    for (size_t i = 0; i < states.size(); ++i)
      states[i] = at::stack(histories[i], time);
    return states;
  }

  void DoForward(TensorDict& data, const Context& context) override {
    const at::Tensor input = data.Get(options_.in_key);
    if (internal::PartsOf(*this).pending) {
      TORCH_CHECK(input.dim() == data.batch_dims() + 1, "the ", name(),
                  " needs ", options_.in_key,
                  " to have one dim after the batch size ", data.batch_size(),
                  ", but its shape is ", input.sizes());
      start_.Run(*this, input, [&] { Build(input.size(-1)); });
    }
    CheckShape(data, options_.in_key, input, {options_.input_size});
    TORCH_CHECK(data.Contains(kIsInit), "the ", name(),
                " needs the flag \"is_init\"; transform the environment with "
                "PrimersFor(model)");
    const at::Tensor is_init = data.Get(kIsInit);
    CheckShape(data, kIsInit, is_init, {1});

    // A single step is a sequence of one.
    const bool sequence = context.time == TimeMode::kSequence;
    TORCH_CHECK(
        !sequence || (data.batch_dims() > 0 && data.batch_size().back() > 0),
        "in sequence mode the last batch dim is time, and needs a step, but "
        "the batch size is ",
        data.batch_size());
    const int64_t time = data.batch_dims() - (sequence ? 1 : 0);
    const auto with_time = [&](const at::Tensor& x) {
      return sequence ? x : x.unsqueeze(time);
    };
    const auto without_time = [&](const at::Tensor& x) {
      return sequence ? x : x.squeeze(time);
    };

    const std::vector<int64_t> own = {options_.layers, options_.hidden_size};
    Tensors stored;
    for (const Key& key : states_) {
      at::Tensor state = Input(data, key);
      if (!state.defined()) {
        state = at::zeros(own, input.options())
                    .expand(ReplacePrefix(own, 0, data.batch_size()));
      }
      CheckShape(data, key, state, own);
      stored.push_back(sequence ? state.select(time, 0) : state);
    }

    const at::Tensor restarts = with_time(is_init).to(at::kBool);
    at::Tensor output = with_time(input);
    std::vector<Tensors> layers(states_.size());
    for (int64_t layer = 0; layer < options_.layers; ++layer) {
      Tensors states;
      for (const at::Tensor& state : stored)
        states.push_back(state.select(-2, layer));
      states = RunLayer(layer, output, restarts, std::move(states), time);
      output = states[0];
      for (size_t i = 0; i < states.size(); ++i) layers[i].push_back(states[i]);
    }
    data.Set(options_.out_key, without_time(output));
    for (size_t i = 0; i < layers.size(); ++i)
      data.Set(out_keys()[i + 1], without_time(at::stack(layers[i], -2)));
  }

  RecurrentOptions options_;
  std::vector<Key> states_;
  internal::LazyStart start_;
};

Key WithSuffix(const Key& key, const char* suffix) {
  std::vector<std::string> names(key.names().begin(), key.names().end());
  names.back() += suffix;
  return Key(names);
}

}  // namespace

ModulePtr Gru(const RecurrentOptions& options) {
  return std::make_shared<Recurrent>(options, std::vector{options.state_key});
}

ModulePtr Lstm(const RecurrentOptions& options) {
  return std::make_shared<Recurrent>(
      options, std::vector{WithSuffix(options.state_key, "_h"),
                           WithSuffix(options.state_key, "_c")});
}

}  // namespace tandem

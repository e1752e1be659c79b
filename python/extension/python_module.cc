#include "tandem/python/extension/python_module.h"

#include <c10/util/accumulate.h>
#include <torch/nn/module.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/modules/core/step_through.h"
#include "tandem/modules/operations/mlp_operation.h"
#include "tandem/python/extension/calls.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/trainers/onnx/recording.h"

namespace tandem::internal::python {
namespace {

// Lets all that works on a torch::nn module work on a part.
class PartNetwork final : public torch::nn::Module {
 public:
  explicit PartNetwork(nb::handle part) : part_(part) {
    for (const nb::handle named : part_.Call("tensors")) {
      Register(nb::cast<std::string>(named[0]), nb::cast<at::Tensor>(named[1]),
               nb::cast<bool>(named[2]));
    }
    const nb::object mlp = part_.Call("mlp");
    if (mlp.is_none()) return;
    mlp_ = {
        .parameters = nb::cast<std::vector<at::Tensor>>(mlp.attr("parameters")),
        .activation = static_cast<kernels::Activation>(
            nb::cast<int>(mlp.attr("activation"))),
        .layer_norm = nb::cast<bool>(mlp.attr("layer_norm")),
        .activates_output = nb::cast<bool>(mlp.attr("activates_output"))};
  }

  const Held& part() const { return part_; }
  const std::optional<MlpLayers>& mlp() const { return mlp_; }

  void train(bool on) override {
    if (on != is_training()) InPython([&] { part_.Call("train", on); });
    Module::train(on);
  }

  using Module::to;
  void to(at::Device device, bool /*non_blocking*/) override {
    InPython([&] { part_.Call("to", device.str()); });
  }

  NetworkPtr clone(const std::optional<at::Device>& /*device*/) const override {
    return InPython(
        [this] { return std::make_shared<PartNetwork>(part_.Call("copy")); });
  }

 private:
  void Register(const std::string& name, const at::Tensor& tensor,
                bool is_parameter) {
    std::vector<std::string> names = absl::StrSplit(name, '.');
    const std::string last = names.back();
    names.pop_back();
    Module* owner = this;
    for (const std::string& inner : names) {
      if (!owner->named_children().contains(inner))
        owner->register_module(inner, std::make_shared<Module>());
      owner = owner->named_children()[inner].get();
    }
    if (is_parameter) {
      owner->register_parameter(last, tensor, tensor.requires_grad());
    } else {
      owner->register_buffer(last, tensor);
    }
  }

  Held part_;
  std::optional<MlpLayers> mlp_;
};

// Python gets one batch dim, the only form that every layer takes.
class OneBatchDim {
 public:
  explicit OneBatchDim(at::IntArrayRef batch)
      : batch_(batch), rows_(c10::multiply_integers(batch)) {}

  at::Tensor Flattened(const at::Tensor& tensor) const {
    return batch_.size() == 1 ? tensor
                              : tensor.reshape(ReplacePrefix(
                                    tensor.sizes(), batch_.size(), {rows_}));
  }

  at::Tensor Restored(const at::Tensor& tensor) const {
    TORCH_CHECK(StartsWith(tensor.sizes(), {rows_}), "a Python module got ",
                rows_, " rows, and gave the shape ", tensor.sizes());
    return batch_.size() == 1
               ? tensor
               : tensor.reshape(ReplacePrefix(tensor.sizes(), 1, batch_));
  }

 private:
  c10::DimVector batch_;
  int64_t rows_;
};

class PythonDistribution final : public Distribution {
 public:
  PythonDistribution(nb::handle inner, OneBatchDim batch)
      : inner_(inner), batch_(std::move(batch)) {}

  // From torch's global generator, which a run seeds from its streams.
  at::Tensor Sample(Rng& /*rng*/) const override { return Result("sample"); }
  at::Tensor Mode() const override { return Result("mode"); }
  at::Tensor LogProb(const at::Tensor& action) const override {
    return Result("log_prob", batch_.Flattened(action));
  }
  at::Tensor Entropy() const override { return Result("entropy"); }

 private:
  template <typename... Arguments>
  at::Tensor Result(const char* method, const Arguments&... arguments) const {
    return InPython([&] {
      return batch_.Restored(
          nb::cast<at::Tensor>(inner_.Call(method, arguments...)));
    });
  }

  Held inner_;
  OneBatchDim batch_;
};

ModuleOptions OptionsOfPart(nb::handle part, const EnvSpecs& specs) {
  ModuleOptions options;
  for (const auto [key, zeros] : nb::cast<nb::dict>(part.attr("state"))) {
    const auto example = nb::cast<at::Tensor>(zeros);
    options.state_spec.Set(KeyFrom(key), Unbounded(example.sizes().slice(1),
                                                   example.scalar_type()));
  }
  Composite actions;
  for (const Key& key : KeysFrom(part.attr("out_keys"))) {
    if (specs.action.Has(key))
      actions.Set(key, PerElement(specs.action).Get(key).To(at::kCPU));
  }
  options.spec = actions;
  return options;
}

class PythonModule final : public TensorDictModule {
 public:
  PythonModule(nb::handle part, const EnvSpecs& specs)
      : TensorDictModule(KeysFrom(part.attr("in_keys")),
                         KeysFrom(part.attr("out_keys")),
                         OptionsOfPart(part, specs)),
        name_(nb::cast<std::string>(part.attr("name"))),
        recurrent_(!PartsOf(*this).state.Leaves().empty()),
        samples_(nb::hasattr(part, "distribution")) {
    AddNetwork("", std::make_shared<PartNetwork>(part));
    PartsOf(*this).lower = [](TensorDictModule& self,
                              plan::Lowering& lowering) -> const char* {
      const std::optional<MlpLayers>& mlp =
          static_cast<PythonModule&>(self).own().mlp();
      return mlp ? plan::LowerMlp(*mlp, self, lowering) : "it runs in Python";
    };
  }

  const PartNetwork& own() const {
    return static_cast<const PartNetwork&>(network(0));
  }

  std::unique_ptr<Distribution> ActionDistribution(
      TensorDict& data, const Context& context) override {
    if (!samples_) return TensorDictModule::ActionDistribution(data, context);
    const OneBatchDim batch(data.batch_size());
    const std::vector<at::Tensor> inputs = InputsIn(data, batch);
    return InPython([&] {
      return std::make_unique<PythonDistribution>(
          own().part().Call("distribution", inputs), batch);
    });
  }

  std::string name() const override { return name_; }
  ModulePtr ShallowCopy() const override {
    return std::make_shared<PythonModule>(*this);
  }

 private:
  void DoForward(TensorDict& data, const Context& context) override {
    if (recurrent_ && context.time == TimeMode::kSequence) {
      StepThrough(*this, data, [&](TensorDict& step) { Call(step, context); });
    } else {
      Call(data, context);
    }
  }

  std::vector<at::Tensor> InputsIn(const TensorDict& data,
                                   const OneBatchDim& batch) const {
    std::vector<at::Tensor> inputs;
    inputs.reserve(in_keys().size());
    for (const Key& key : in_keys())
      inputs.push_back(batch.Flattened(data.Get(key)));
    return inputs;
  }

  void Call(TensorDict& data, const Context& context) const {
    const OneBatchDim batch(data.batch_size());
    const std::vector<at::Tensor> inputs = InputsIn(data, batch);
    const auto run = [&] {
      return InPython([&] {
        return nb::cast<std::vector<at::Tensor>>(own().part().Call(
            "run", inputs, context.actions == ActionMode::kDeterministic));
      });
    };
    onnx::Recording* const recording = onnx::Recording::Current();
    const std::vector<at::Tensor> outputs =
        recording == nullptr
            ? run()
            : recording->AsOneCall(name_, inputs, run, AsFragment(inputs));
    for (size_t i = 0; const at::Tensor& output : outputs)
      data.Set(out_keys().at(i++), batch.Restored(output));
  }

  onnx::Fragment AsFragment(const std::vector<at::Tensor>& examples) const {
    return [this, examples](const std::vector<std::string>& inputs,
                            const std::vector<std::string>& outputs,
                            const std::string& prefix) {
      return InPython([&] {
        const auto bytes = nb::cast<nb::bytes>(Imported(
            "tandem._onnx", "fragment")(own().part().get(), examples, inputs,
                                        outputs, prefix, onnx::kOpset));
        return std::string(bytes.c_str(), bytes.size());
      });
    };
  }

  std::string name_;
  bool recurrent_;
  bool samples_;
};

}  // namespace

ModulePtr ModuleOfPart(nb::handle part, const EnvSpecs& specs) {
  return std::make_shared<PythonModule>(part, specs);
}

nb::list PartsIn(TensorDictModule& module) {
  nb::list parts;
  ForEachModule(module, [&](TensorDictModule& each) {
    if (const auto* python = dynamic_cast<const PythonModule*>(&each))
      parts.append(python->own().part().get());
  });
  return parts;
}

}  // namespace tandem::internal::python

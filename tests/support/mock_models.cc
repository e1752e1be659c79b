// Models that a config can name, most for CartPole, each with something
// that could make a run depend on its actors.

#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/rnn.h>

#include <string>

#include "tandem/modules/conv_net.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"

namespace tandem::test {
namespace {

constexpr int64_t kFeatures = 9;

ModulePtr Actor(int64_t actions = 2) {
  return Sequential(
      {Wrap(Mlp(kFeatures, {}, actions), {"features"}, {"logits"}),
       SampleCategorical("logits", "action")});
}

ModulePtr Critic() {
  return Wrap(Mlp(kFeatures, {}, 1), {"features"}, {"state_value"});
}

Model WithDropout(const EnvSpecs& /*specs*/, const Args& args) {
  const auto first = [](const TensorDict& in) {
    return Mlp(in["observation"].size(-1), {}, kFeatures);
  };
  return SharedActorCritic(
      Sequential({WrapLazy(first, {"observation"}, {"dense"}),
                  Wrap(torch::nn::Dropout(args.Get("p", 0.3)), {"dense"},
                       {"features"})}),
      Actor(), Critic());
}

Model WithRecurrentLayer(const EnvSpecs& /*specs*/, const Args& args) {
  if (args.Get("shared", true)) {
    return SharedActorCritic(Lstm({.hidden_size = kFeatures}), Actor(),
                             Critic());
  }
  return {
      Sequential({Gru({.hidden_size = kFeatures}), Actor()}),
      Sequential({Gru({.hidden_size = kFeatures, .state_key = "value_state"}),
                  Critic()})};
}

Model WithTorchCell(const EnvSpecs& /*specs*/, const Args& /*args*/) {
  const Key next = {"next", "memory"};
  return SharedActorCritic(
      Sequential(
          {Wrap(torch::nn::GRUCell(4, kFeatures), {"observation", "memory"},
                {next}, {.state_spec = {{"memory", Unbounded({kFeatures})}}}),
           Wrap([](const at::Tensor& x) { return x; }, {next}, {"features"})}),
      Actor(), Critic());
}

Model WithBatchNorm(const EnvSpecs& /*specs*/, const Args& /*args*/) {
  return SharedActorCritic(
      Sequential(
          {Wrap(Mlp(4, {}, kFeatures), {"observation"}, {"dense"}),
           Wrap(torch::nn::BatchNorm1d(kFeatures), {"dense"}, {"features"})}),
      Actor(), Critic());
}

// For Camera-v0 after ToTensorImage.
Model WithConvolution(const EnvSpecs& specs, const Args& /*args*/) {
  const ConvNet trunk(specs.observation["pixels"].shape().slice(1),
                      {.layers = {{.channels = 4, .stride = 2}},
                       .dense = {kFeatures},
                       .activation = Activation::kTanh});
  return SharedActorCritic(Wrap(trunk, {"pixels"}, {"features"}), Actor(3),
                           Critic());
}

// For Cue's continuous space.
Model WithTwoSamplers(const EnvSpecs& /*specs*/, const Args& /*args*/) {
  const auto normal = [](const std::string& name, at::IntArrayRef shape) {
    const auto shaped = [shape = shape.vec()](const at::Tensor& x) {
      return shape.empty() ? x.squeeze(-1) : x.unflatten(-1, shape);
    };
    const int64_t size = shape.empty() ? 1 : shape.back();
    return Sequential(
        {Wrap(Mlp(1, {kFeatures}, size), {"hint"}, {name + "_loc"}),
         LearnedScale(size, name + "_loc", name + "_scale"),
         SampleNormal(name + "_loc", name + "_scale", name),
         Wrap(shaped, {name}, {{"action", name}})});
  };
  return {.policy = Sequential({normal("push", {}), normal("arm", {1, 2})}),
          .value = Wrap(Mlp(1, {kFeatures}, 1), {"hint"}, {"state_value"})};
}

TANDEM_REGISTER_MODEL("two_samplers", WithTwoSamplers);
TANDEM_REGISTER_MODEL("batch_norm", WithBatchNorm);
TANDEM_REGISTER_MODEL("convolution", WithConvolution);
TANDEM_REGISTER_MODEL("cell", WithTorchCell);
TANDEM_REGISTER_MODEL("dropout", WithDropout);
TANDEM_REGISTER_MODEL("memory", WithRecurrentLayer);

}  // namespace
}  // namespace tandem::test

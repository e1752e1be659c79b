#include "tandem/modules/functional.h"

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/parameterlist.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>
#include <torch/nn/modules/rnn.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/conv_net.h"
#include "tandem/modules/ensemble.h"
#include "tandem/modules/func/grad.h"
#include "tandem/modules/members.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/modules/networks.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

namespace nn = torch::nn;
using at::Tensor;
using test::Critic;
using test::Equal;
using test::GruCell;
using test::Input;
using test::Near;

// A user's own module, with a member of each kind.
struct Own : nn::Module {
  TANDEM_MEMBERS(layers, scale, tied, calls);

  Tensor forward(const Tensor& x) {
    calls.add_(1);
    return layers[1](layers[0](x).mul(scale))
        .matmul(tied)
        .add(named_parameters()["shift"]);
  }

  std::vector<nn::Linear> layers = {register_module("a", nn::Linear(4, 3)),
                                    register_module("b", nn::Linear(3, 3))};
  Tensor scale = register_parameter("scale", at::randn({3}));
  Tensor tied = layers[0]->weight;
  Tensor calls = register_buffer("calls", at::zeros({}));
  // It is read by name, so it needs no member.
  bool shifted = register_parameter("shift", at::randn({4})).defined();
};

struct Undeclared : nn::Module {
  Tensor forward(const Tensor& x) const { return x.mul(scale); }
  Tensor scale = register_parameter("scale", at::ones({4}));
};

struct HalfDeclared : nn::Module {
  TANDEM_MEMBERS(layer);
  Tensor forward(const Tensor& x) { return layer(x).mul(scale); }
  nn::Linear layer = register_module("layer", nn::Linear(4, 4));
  Tensor scale = register_parameter("scale", at::ones({4}));
};

struct Listed : nn::Module {
  Listed() { list->append(at::ones({4}).requires_grad_()); }
  TANDEM_MEMBERS(list, heads, bias);
  Tensor forward(const Tensor& x) {
    return heads.at("a")(x.mul(list->at(0))).add(bias.value_or(Tensor()));
  }
  nn::ParameterList list = register_module("list", nn::ParameterList());
  std::map<std::string, nn::Linear> heads = {
      {"a", register_module("a", nn::Linear(4, 2))}};
  std::optional<Tensor> bias = register_parameter("bias", at::ones({2}));
};

std::map<std::string, std::function<ModulePtr()>> Architectures() {
  return {
      {"Linear",
       [] {
         return Wrap(nn::Linear(nn::LinearOptions(4, 2).bias(false)), {"x"},
                     {"y"});
       }},
      {"Conv", [] { return Wrap(nn::Conv2d(2, 3, 3), {"image"}, {"y"}); }},
      {"LayerNorm",
       [] {
         return Wrap(nn::LayerNorm(nn::LayerNormOptions({4})), {"x"}, {"y"});
       }},
      {"BatchNorm", [] { return Wrap(nn::BatchNorm1d(4), {"x"}, {"y"}); }},
      {"Embedding", [] { return Wrap(nn::Embedding(2, 5), {"index"}, {"y"}); }},
      {"GruCell", GruCell},
      {"LstmCell",
       [] { return Wrap(nn::LSTMCell(4, 8), {"x", "h", "h"}, {"y", "c"}); }},
      {"TorchGru",
       [] {
         return Wrap(nn::GRU(nn::GRUOptions(4, 3).batch_first(true)),
                     {"sequence"}, {"y", {"next", "last"}});
       }},
      {"Container",
       [] {
         return Wrap(nn::Sequential(nn::Linear(4, 4), nn::PReLU(),
                                    std::make_shared<Own>(), Mlp(4, {}, 2)),
                     {"x"}, {"y"});
       }},
      {"Own", [] { return Wrap(std::make_shared<Own>(), {"x"}, {"y"}); }},
      {"Listed", [] { return Wrap(std::make_shared<Listed>(), {"x"}, {"y"}); }},
      {"NamedAndPretrained",
       [] {
         nn::Sequential layers;
         layers->push_back(
             "table", nn::Embedding::from_pretrained(
                          at::zeros({2, 3}),
                          nn::EmbeddingFromPretrainedOptions().freeze(false)));
         layers->push_back("head", nn::Linear(3, 2));
         return Wrap(layers, {"index"}, {"y"});
       }},
      {"Mlp", Critic},
      {"ConvNet",
       [] {
         return Wrap(
             ConvNet({2, 6, 6}, {.layers = {{.channels = 3}}, .dense = {4}}),
             {"image"}, {"y"});
       }},
      {"Composed",
       [] {
         return Sequential(
             {Lstm({.input_size = 4,
                    .hidden_size = 3,
                    .layers = 2,
                    .in_key = "x"}),
              Gru({.input_size = 3,
                   .hidden_size = 2,
                   .in_key = "features",
                   .out_key = "loc"}),
              LearnedScale(2, "loc", "scale"),
              Wrap([](const Tensor& a, const Tensor& b) { return a.mul(b); },
                   {"loc", "scale"}, {"y"})});
       }},
      {"Ensemble", [] { return Ensemble({Critic(), Critic()}); }}};
}

class EachArchitecture : public testing::TestWithParam<std::string> {
 protected:
  // With parameters unlike any other's.
  static ModulePtr Make(uint64_t seed) {
    at::manual_seed(seed);
    ModulePtr module = Architectures().at(GetParam())();
    const at::NoGradGuard no_grad;
    for (const auto& [key, tensor] : module->Parameters().Leaves())
      tensor.uniform_(-1, 1);
    return module;
  }

  // A torch::nn GRU's last state has no batch dim first.
  static TensorDict Data() {
    return WithBatchSize(Input(), GetParam() == "TorchGru"
                                      ? std::vector<int64_t>()
                                      : std::vector<int64_t>{3});
  }
};

TEST_P(EachArchitecture, AFunctionalCallUsesTheTensorsGiven) {
  const ModulePtr original = Make(0);
  const Tensor before = original->Forward(Data())["y"];
  const auto [module, parameters, buffers] = MakeFunctional(original);
  EXPECT_TRUE(Equal(parameters, original->Parameters()));
  EXPECT_EQ(module->parameter_count(), parameters.Leaves().size());
  EXPECT_EQ(module->buffer_count(), buffers.Leaves().size());
  EXPECT_THAT(Weights(*module).Leaves(), testing::IsEmpty());

  const ModulePtr other = Make(1);
  const TensorDict given = other->Buffers().Clone();
  EXPECT_TRUE(Equal(module->Call(Data(), other->Parameters(), given)["y"],
                    other->Forward(Data())["y"]));
  EXPECT_TRUE(Equal(given, other->Buffers()));
  EXPECT_TRUE(Equal(original->Forward(Data())["y"], before));
}

TEST_P(EachArchitecture, VmapOfGradEqualsBackwardOnEachMember) {
  const std::vector<ModulePtr> members = {Make(1), Make(2)};
  const TensorDict stacked = StackWeights(members);
  const auto module = MakeFunctional(Make(0)).module;
  const TensorDict data = Data();
  const auto loss = [&](const TensorDict& parameters,
                        const TensorDict& buffers) {
    return module->Call(data.ShallowCopy(), parameters, buffers)["y"]
        .sin()
        .sum();
  };
  const auto [gradients, values] = Vmap(GradAndValue(loss))(
      stacked.GetNested("parameters"), stacked.GetNested("buffers"));
  for (int64_t i = 0; i < 2; ++i) {
    const Tensor value = members[i]->Forward(Data())["y"].sin().sum();
    value.backward();
    EXPECT_TRUE(Near(values[i], value, 1e-4));
    EXPECT_TRUE(Near(Index(gradients, {i}),
                     members[i]->Parameters().Apply(
                         [](const Tensor& tensor) { return tensor.grad(); }),
                     1e-4, 1e-4));
    EXPECT_TRUE(Near(Index(stacked.GetNested("buffers"), {i}),
                     members[i]->Buffers(), 1e-5));
  }
}

TEST_P(EachArchitecture, ACloneIsEqualAndIndependent) {
  const ModulePtr original = Make(0);
  at::manual_seed(3);
  const ModulePtr clone = original->Clone();
  const Tensor next_draw = at::randn({2});
  at::manual_seed(3);
  EXPECT_TRUE(Equal(at::randn({2}), next_draw));

  const Tensor expected = original->Forward(Data())["y"];
  EXPECT_TRUE(Equal(clone->Forward(Data())["y"], expected));
  const ModulePtr other = Make(1);
  LoadParameters(*clone, other->Parameters());
  EXPECT_TRUE(Equal(clone->Forward(Data())["y"], other->Forward(Data())["y"]));
  EXPECT_TRUE(Equal(original->Forward(Data())["y"], expected));
}

TEST_P(EachArchitecture, TrainsOnAnotherDevice) {
  const ModulePtr host = Make(0);
  const ModulePtr remote = Make(0);
  remote->To(test::TestDevice(1));
  host->Forward(Data())["y"].sin().sum().backward();
  remote->Forward(Data().To(test::TestDevice(1)))["y"].sin().sum().backward();
  for (const auto& [key, tensor] : remote->Parameters().Leaves()) {
    EXPECT_EQ(tensor.grad().device(), test::TestDevice(1)) << key;
    EXPECT_TRUE(Near(tensor.grad(), host->Parameters()[key].grad(), 1e-4, 1e-4))
        << key;
  }
  EXPECT_EQ(remote->Clone()->device(), test::TestDevice(1));
  EXPECT_ERROR("test:0", remote->Forward(Data().To(test::TestDevice(0))));
}

std::vector<std::string> Names() {
  std::vector<std::string> names;
  for (const auto& [name, make] : Architectures()) names.push_back(name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(All, EachArchitecture, testing::ValuesIn(Names()),
                         [](const auto& each) { return each.param; });

TEST(MakeFunctional, NeverUsesAStoredParameterSilently) {
  const ModulePtr undeclared =
      Wrap(std::make_shared<Undeclared>(), {"x"}, {"y"});
  EXPECT_ERROR("in a TANDEM_MEMBERS(...) inside its own class",
               MakeFunctional(undeclared));
  const ModulePtr half = Wrap(std::make_shared<HalfDeclared>(), {"x"}, {"y"});
  EXPECT_ERROR(R"(leaves out a member that holds "scale")",
               MakeFunctional(half));

  for (const ModulePtr& module : {undeclared, half}) {
    const Functional functional = MakeFunctional(module, {.in_place = true});
    EXPECT_ERROR(R"("scale" was taken by MakeFunctional)",
                 functional.module->Call(Input(), functional.parameters));
  }
}

TEST(MakeFunctional, InPlaceTakesTheTensorsAndOnlyOnce) {
  const ModulePtr original = Critic();
  const Tensor expected = original->Forward(Input())["y"];
  const Functional functional = MakeFunctional(original, {.in_place = true});
  EXPECT_TRUE(Equal(
      functional.module->Call(Input(), functional.parameters)["y"], expected));
  EXPECT_ERROR("taken by MakeFunctional", original->Forward(Input()));
  EXPECT_ERROR("functional already", MakeFunctional(original));
  EXPECT_ERROR("functional already", MakeFunctional(functional.module));

  const auto clone =
      std::dynamic_pointer_cast<FunctionalModule>(functional.module->Clone());
  EXPECT_TRUE(
      Equal(clone->Call(Input(), functional.parameters)["y"], expected));
}

TEST(FunctionalModule, SaysWhatIsMissingOrWrong) {
  const Functional f = MakeFunctional(Wrap(nn::BatchNorm1d(4), {"x"}, {"y"}));
  EXPECT_ERROR(
      R"(takes 2 parameters and 3 buffers, and was called without the parameters "weight", "bias")",
      f.module->Forward(Input()));
  EXPECT_ERROR(R"(without the buffers "running_mean")",
               f.module->Call(Input(), f.parameters));
  EXPECT_ERROR(
      R"(has no parameter "wieght")",
      f.module->Call(Input(),
                     f.parameters.ShallowCopy().Set("wieght", at::ones({4})),
                     f.buffers));
  EXPECT_ERROR(
      R"(parameter "bias" must have the shape [4], not [2, 4])",
      f.module->Call(Input(),
                     f.parameters.ShallowCopy().Set("bias", at::ones({2, 4})),
                     f.buffers));

  // A failure inside puts the retired tensors back.
  EXPECT_ERROR("no entry",
               f.module->Call(TensorDict(), f.parameters, f.buffers));
  EXPECT_ERROR("taken by MakeFunctional", f.module->inner().Forward(Input()));
}

TEST(FunctionalModule, ServesSeveralThreads) {
  const auto module = MakeFunctional(Critic()).module;
  const TensorDict data = Input();
  std::vector<std::jthread> threads;
  for (const ModulePtr& own : {Critic(), Critic()}) {
    threads.emplace_back([&, own] {
      const Tensor expected = own->Forward(data.ShallowCopy())["y"];
      for (int i = 0; i < 200; ++i) {
        ASSERT_TRUE(
            Equal(module->Call(data.ShallowCopy(), own->Parameters())["y"],
                  expected));
      }
    });
  }
}

}  // namespace
}  // namespace tandem

#include "tandem/modules/module.h"

#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/linear.h>

#include <tuple>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Counting;
using test::Equal;
using test::Floats;
using test::KeysIn;
using testing::ElementsAre;

at::Tensor Doubled(const at::Tensor& x) { return x.mul(2); }

TensorDict Input() { return {{{"x", Counting({4, 3})}}, {4}}; }

ModulePtr Network() {
  return Sequential({Wrap(torch::nn::Linear(3, 5), {"x"}, {"h"}),
                     Wrap(torch::nn::BatchNorm1d(5), {"h"}, {"h"}),
                     Wrap(Mlp(5, {}, 2), {"h"}, {"y"})});
}

TEST(Wrap, ReadsAndWritesKeysInOrder) {
  const ModulePtr module =
      Wrap([](const at::Tensor& a,
              const at::Tensor& b) { return std::tuple(a.sub(b), a.add(b)); },
           {"b", {"n", "a"}}, {{"out", "minus"}, "plus"});
  const TensorDict data({{{"n", "a"}, Floats({1})}, {"b", Floats({5})}}, {1});
  module->Forward(data);
  EXPECT_TRUE(Equal(data[{"out", "minus"}], Floats({4})));
  EXPECT_TRUE(Equal(data["plus"], Floats({6})));
}

TEST(Wrap, SharesATorchModulesParameters) {
  torch::nn::Linear linear(3, 2);
  const ModulePtr module = Wrap(linear, {"x"}, {"y"});
  EXPECT_TRUE(Equal(module->Forward(Input())["y"], linear(Input()["x"])));
  EXPECT_TRUE(module->Parameters()["weight"].is_same(linear->weight));
}

TEST(Wrap, RefusesKeysThatDoNotFit) {
  EXPECT_ERROR("at least one in-key", Wrap(Doubled, {}, {"y"}));
  EXPECT_ERROR("at least one out-key", Wrap(Doubled, {"x"}, {}));
  EXPECT_ERROR("has 2 in-keys", Wrap(Doubled, {"x", "z"}, {"y"}));
  EXPECT_ERROR("has 2 out-keys, but returned 1",
               Wrap(Doubled, {"x"}, {"y", "z"})->Forward(Input()));
  EXPECT_ERROR(R"(no entry "z")",
               Wrap(Doubled, {"z"}, {"y"})->Forward(Input()));
}

TEST(Sequential, TracesKeysAndNestsParameters) {
  const ModulePtr network = Network();
  EXPECT_THAT(network->in_keys(), ElementsAre(Key("x")));
  EXPECT_THAT(network->out_keys(), ElementsAre(Key("h"), Key("y")));
  EXPECT_THAT(KeysIn(network->Parameters()),
              ElementsAre("0/bias", "0/weight", "1/bias", "1/weight",
                          "2/0/bias", "2/0/weight"));
  EXPECT_THAT(KeysIn(network->Buffers()), testing::Contains("1/running_mean"));
  EXPECT_ERROR("at least one module", Sequential({}));
  EXPECT_ERROR("null module", Sequential({nullptr}));
}

TEST(Sequential, MovesToADevice) {
  const ModulePtr network =
      Sequential({Wrap(torch::nn::Linear(3, 5), {"x"}, {"h"}),
                  Wrap(Mlp(5, {4}, 2), {"h"}, {"y"})});
  const at::Tensor expected = network->Forward(Input())["y"];
  network->To(test::TestDevice(1));
  EXPECT_TRUE(test::Near(network->Forward(Input().To(test::TestDevice(1)))["y"],
                         expected, 1e-5));
  EXPECT_ERROR("test:0", network->Forward(Input().To(test::TestDevice(0))));
}

TEST(Weights, CarryParametersAndBuffers) {
  const ModulePtr trained = Network();
  trained->Forward(Input());
  const ModulePtr fresh = Network();
  LoadWeights(*fresh, Weights(*trained).To(test::TestDevice(0)));
  EXPECT_TRUE(Equal(fresh->Parameters(), trained->Parameters()));
  EXPECT_TRUE(Equal(fresh->Buffers(), trained->Buffers()));
}

TEST(Weights, OfAnotherArchitectureChangeNothing) {
  const ModulePtr network = Network();
  const TensorDict before = Weights(*network).Clone();
  EXPECT_ERROR(R"("parameters/2/0/bias" is float32 [3], not float32 [2])",
               LoadWeights(*network, Weights(*Network())
                                         .Set({"parameters", "2", "0", "bias"},
                                              Counting({3}))));
  EXPECT_ERROR(
      R"("extra" is not expected)",
      LoadWeights(*network, Weights(*Network()).Set("extra", Counting({3}))));
  EXPECT_TRUE(Equal(Weights(*network), before));
}

TEST(Module, PrintsItsLayersDeviceAndKeys) {
  const ModulePtr module =
      Sequential({Wrap(Mlp(3, {}, 2), {"x"}, {{"a", "y"}},
                       {.spec = Unbounded({2}), .safe = true})});
  module->To(test::TestDevice(1));
  EXPECT_EQ(c10::str(*module),
            R"(Sequential(device=test:1, in_keys=["x"], out_keys=["a/y"])
  0: Wrap(device=test:1, in_keys=["x"], out_keys=["a/y"], safe)
    tandem::Mlp(tanh)(
      (0): Dense[2, 3]
    ))");
}

TEST(Module, SwitchesTrainingAndKeepsCountersWhole) {
  const ModulePtr network = Network();
  const auto batches = [&] {
    return network->Buffers()[{"1", "num_batches_tracked"}];
  };
  network->Forward(Input());
  network->SetTraining(false);
  network->Forward(Input());
  EXPECT_FALSE(network->Clone()->training());
  network->To(at::kDouble);
  EXPECT_TRUE(Equal(batches(), test::Longs({1})[0]));
  EXPECT_EQ(network->Forward(Input().To(at::kDouble))["y"].scalar_type(),
            at::kDouble);
}

}  // namespace
}  // namespace tandem

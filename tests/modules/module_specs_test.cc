#include <tuple>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/modules/module.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/modules/wrapper.h"
#include "tandem/specs/env_specs.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Floats;
using test::KeysIn;
using testing::ElementsAre;

at::Tensor Doubled(const at::Tensor& x) { return x.mul(2); }
std::tuple<at::Tensor, at::Tensor> Both(const at::Tensor& x) {
  return {x.mul(2), x.mul(-2)};
}
at::Tensor Sum(const at::Tensor& x, const at::Tensor& more) {
  return more.defined() ? x.add(more) : x;
}

Spec Unit() { return Bounded(-1, 1, {}); }
TensorDict Input() { return {{{"x", Floats({0.25, 3})}}, {2}}; }

// Adds one to "y".
class Shifted final : public ModuleWrapper {
 public:
  using ModuleWrapper::ModuleWrapper;

 private:
  void DoForward(TensorDict& data, const Context& context) override {
    data.Set("y", inner().Forward(data, context)["y"].add(1));
  }
};

TEST(ModuleSpec, ALeafGoesUnderTheKeyAndOutputsMayHaveNone) {
  EXPECT_EQ(Wrap(Doubled, {"x"}, {{"a", "y"}}, {.spec = Unit()})->output_spec(),
            (Composite{{{"a", "y"}, Unit()}}));
  const ModulePtr module =
      Wrap(Both, {"x"}, {"y", "z"}, {.spec = Composite{{"z", Unit()}}});
  EXPECT_EQ(module->output_spec(), (Composite{{"y", kNoSpec}, {"z", Unit()}}));
  EXPECT_EQ(module->input_spec(), (Composite{{"x", kNoSpec}}));
}

TEST(ModuleSpec, IsCheckedAtConstructionAndWhenReplaced) {
  EXPECT_ERROR("2 out-keys needs a composite",
               Wrap(Both, {"x"}, {"y", "z"}, {.spec = Unit()}));
  EXPECT_ERROR("cannot be safe without a spec",
               Wrap(Doubled, {"x"}, {"y"}, {.safe = true}));
  EXPECT_ERROR("cannot be safe without a spec",
               Wrap(Doubled, {"x"}, {"y"},
                    {.spec = Composite{{"y", kNoSpec}}, .safe = true}));
  EXPECT_ERROR(R"("w", which is no out-key)",
               Wrap(Doubled, {"x"}, {"y"}, {.spec = Composite{{"w", Unit()}}}));
  EXPECT_ERROR(R"("w" is no in-key)",
               Wrap(Doubled, {"x"}, {"y"}, {.optional_keys = {"w"}}));
  EXPECT_ERROR(R"(needs the out-key "next/x")",
               Wrap(Doubled, {"x"}, {"y"}, {.state_spec = {{"x", Unit()}}}));

  const ModulePtr module =
      Wrap(Both, {"x"}, {"y", "z"},
           {.spec = Composite{{"y", Unit()}}, .safe = true});
  EXPECT_ERROR("needs a composite", module->SetSpec(Unit()));
  EXPECT_ERROR("cannot be safe", module->SetSpec(kNoSpec));
  EXPECT_EQ(module->output_spec()["y"], Unit());
  module->SetSpec(Composite{{"z", Unit()}});
  EXPECT_TRUE(Equal(
      module->Forward(Input()).Select({"y", "z"}),
      TensorDict({{"y", Floats({0.5, 6})}, {"z", Floats({-0.5, -1})}}, {2})));
}

TEST(ModuleSpec, AnEnvironmentsStandsForOneRow) {
  const EnvSpecs specs = Batched({.action = Unit()}, 7);
  EXPECT_EQ(Wrap(Doubled, {"x"}, {"action"}, {.spec = specs.action})
                ->output_spec()["action"],
            Unit());
  const Composite uneven({{"y", Bounded(Floats({0, 1}), Floats({2, 2}))}}, {2});
  EXPECT_ERROR("the same for every element",
               Wrap(Doubled, {"x"}, {"y"}, {.spec = uneven}));
}

TEST(SafeModule, ProjectsWithoutBreakingAutogradOrVmap) {
  EXPECT_TRUE(Equal(
      Wrap(Doubled, {"x"}, {"y"}, {.spec = Unit()})->Forward(Input())["y"],
      Floats({0.5, 6})));
  const ModulePtr module =
      Wrap(Doubled, {"x"}, {"y"}, {.spec = Unit(), .safe = true});
  const TensorDict data = Input();
  data["x"].requires_grad_();
  module->Forward(data)["y"].sum().backward();
  EXPECT_TRUE(Equal(data["y"], Floats({0.5, 1})));
  EXPECT_TRUE(Equal(data["x"].grad(), Floats({2, 0})));
  EXPECT_TRUE(Equal(Vmap([&](const TensorDict& row) {
                      return module->Forward(row);
                    })(Input())["y"],
                    data["y"]));
}

TEST(Module, AnOptionalInputIsUndefinedWhenAbsent) {
  const ModulePtr module =
      Wrap(Sum, {"x", "more"}, {"y"}, {.optional_keys = {"more"}});
  EXPECT_TRUE(Equal(module->Forward(Input())["y"], Input()["x"]));
  EXPECT_TRUE(Equal(module->Forward(Input().Set("more", Floats({1, 1})))["y"],
                    Floats({1.25, 4})));
  EXPECT_THAT(Sequential({module})->optional_keys(), ElementsAre(Key("more")));
  EXPECT_THAT(
      Sequential({module, Wrap(Doubled, {"more"}, {"z"})})->optional_keys(),
      testing::IsEmpty());
}

TEST(Module, WritesIntoASeparateContainer) {
  const TensorDict input = Input();
  const TensorDict output({{"old", Floats({1, 2})}}, {2});
  Sequential({Wrap(Doubled, {"x"}, {"x"}), Wrap(Doubled, {"x"}, {"y"})})
      ->ForwardInto(input, output);
  EXPECT_TRUE(Equal(input, Input()));
  EXPECT_THAT(KeysIn(output), ElementsAre("old", "x", "y"));
  EXPECT_TRUE(Equal(output["y"], Floats({1, 12})));
}

TEST(Module, RandomDrawsForTheBatch) {
  const ModulePtr module = Wrap(Both, {"x"}, {"y", "z"},
                                {.spec = Composite{{"y", Bounded(3, 4, {2})}}});
  Rng rng(0);
  Rng same = rng;
  const TensorDict data = module->Random(TensorDict({5, 3}), {.rng = &rng});
  EXPECT_THAT(KeysIn(data), ElementsAre("y"));
  EXPECT_THAT(data["y"].sizes(), ElementsAre(5, 3, 2));
  EXPECT_TRUE(module->output_spec().Contains(data));
  EXPECT_TRUE(Equal(module->Random(TensorDict({5, 3}), {.rng = &same}), data));
  EXPECT_ERROR("no spec to draw from",
               Wrap(Doubled, {"x"}, {"y"})->Random(Input()));
}

TEST(Module, MovesSpecsWithParameters) {
  const ModulePtr module =
      Sequential({LearnedScale(2, "x", "scale"),
                  Wrap(Both, {"scale"}, {"y", "z"},
                       {.spec = Composite{{"y", Unit()}, {"z", Categorical(2)}},
                        .safe = true})});
  const TensorDict input({{"x", Floats({1, 2})}}, {});
  module->Forward(input.ShallowCopy())["scale"].sum().backward();
  EXPECT_EQ(module->device(), at::Device(at::kCPU));
  module->To(test::TestDevice(1));
  module->To(at::kDouble);
  EXPECT_EQ(module->device(), test::TestDevice(1));
  EXPECT_EQ(module->output_spec()["y"],
            Unit().To(at::kDouble).To(test::TestDevice(1)));
  EXPECT_EQ(module->output_spec()["z"], Categorical(2).To(test::TestDevice(1)));
  const at::Tensor gradient = module->Parameters()[{"0", "log_scale"}].grad();
  EXPECT_EQ(gradient.device(), test::TestDevice(1));
  EXPECT_EQ(gradient.scalar_type(), at::kDouble);
  EXPECT_TRUE(
      module->output_spec().Contains(module->Forward(input.ShallowCopy())));
  EXPECT_ERROR("floating-point", module->To(at::kLong));
}

TEST(Sequential, TakesSpecsFromFirstReadersAndLastWriters) {
  const ModulePtr module =
      Sequential({Wrap(Both, {"x"}, {"y", "z"},
                       {.spec = Composite{{"y", Unit()}, {"z", Unit()}}}),
                  Wrap(Sum, {"x", "y"}, {"x"},
                       {.spec = Unbounded({}),
                        .input_spec = Composite{{"x", Unit()}, {"y", Unit()}}}),
                  Wrap(Doubled, {"x"}, {"z"}, {.input_spec = Unbounded({})})});
  EXPECT_EQ(module->input_spec(), (Composite{{"x", Unit()}}));
  EXPECT_EQ(module->output_spec(),
            (Composite{{"y", Unit()}, {"z", kNoSpec}, {"x", Unbounded({})}}));
}

TEST(ModuleWrapper, IsItsInnerModuleButForWhatItOverrides) {
  const ModulePtr inner = Wrap(
      Sum, {"x", "more"}, {"y"},
      {.spec = Bounded(0, 2, {}), .safe = true, .optional_keys = {"more"}});
  Shifted wrapper(inner);
  EXPECT_EQ(wrapper.in_keys(), inner->in_keys());
  EXPECT_EQ(wrapper.optional_keys(), inner->optional_keys());
  EXPECT_EQ(wrapper.output_spec(), inner->output_spec());
  EXPECT_TRUE(wrapper.safe());
  EXPECT_TRUE(Equal(wrapper.Forward(Input())["y"], Floats({1.25, 2})));
  wrapper.SetSpec(Unit());
  EXPECT_EQ(inner->output_spec()["y"], Unit());
  EXPECT_ERROR("cannot clone Shifted", wrapper.Clone());

  const ModulePtr scale = LearnedScale(2, "x", "y");
  EXPECT_TRUE(Shifted(scale).Parameters()["log_scale"].is_same(
      scale->Parameters()["log_scale"]));
  EXPECT_ERROR("null module", Shifted(nullptr));
}

}  // namespace
}  // namespace tandem

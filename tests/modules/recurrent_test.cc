#include "tandem/modules/recurrent.h"

#include <ATen/Context.h>
#include <ATen/ops/gru.h>
#include <ATen/ops/lstm.h>
#include <ATen/ops/zeros.h>

#include <limits>
#include <memory>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrapper.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/join.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/property.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using test::Equal;
using test::Near;
using testing::ElementsAre;

constexpr Context kSequence = {.time = TimeMode::kSequence};

// With 3 inputs, a random state, and episodes that start at random.
TensorDict Steps(const TensorDictModule& module, at::IntArrayRef batch,
                 uint64_t seed) {
  Rng rng(seed);
  return module.input_spec().Rand(rng, batch);
}

TEST(Recurrent, EqualsLibtorchsOwnOnOneEpisode) {
  for (const bool bias : {true, false}) {
    const RecurrentOptions options = {
        .input_size = 3, .hidden_size = 4, .layers = 2, .bias = bias};
    for (const ModulePtr& module : {Gru(options), Lstm(options)}) {
      const TensorDict data = Steps(*module, {5, 6}, 0);
      data["is_init"].zero_();
      module->Forward(data, kSequence);
      std::vector<Tensor> weights;
      for (const auto& [key, tensor] : module->Parameters().Leaves())
        weights.push_back(tensor);
      const auto first = [&](const Key& key) {
        return data[key].select(1, 0).transpose(0, 1);
      };
      const auto last = [&](const Key& key) {
        return data[Key("next") / key].select(1, -1).transpose(0, 1);
      };

      if (module->name() == "Gru") {
        const auto [output, state] =
            at::gru(data["observation"], first("recurrent_state"), weights,
                    bias, 2, 0, false, false, true);
        EXPECT_TRUE(Near(data["features"], output, 1e-5));
        EXPECT_TRUE(Near(last("recurrent_state"), state, 1e-5));
      } else {
        const auto [output, hidden, cell] =
            at::lstm(data["observation"],
                     {first("recurrent_state_h"), first("recurrent_state_c")},
                     weights, bias, 2, 0, false, false, true);
        EXPECT_TRUE(Near(data["features"], output, 1e-5));
        EXPECT_TRUE(Near(last("recurrent_state_h"), hidden, 1e-5));
        EXPECT_TRUE(Near(last("recurrent_state_c"), cell, 1e-5));
      }
    }
  }
}

TEST(Recurrent, ASequenceEqualsItsStepsOneByOne) {
  test::ForAll([] {
    at::manual_seed(0);
    const ModulePtr module = (test::Toss() ? Gru : Lstm)(
        {.input_size = 3, .hidden_size = 2, .layers = test::Pick(1, 3)});
    const TensorDict data =
        Steps(*module, test::PickShape(1, 3, 1), test::Pick(0, 1000));
    std::vector<TensorDict> steps;
    for (int64_t t = 0; t < data.batch_size().back(); ++t) {
      TensorDict step = Index(data, {at::indexing::Ellipsis, t});
      if (t > 0) step.Update(steps.back().GetNested("next"));
      steps.push_back(module->Forward(step));
    }
    test::Require(
        Near(module->Forward(data, kSequence).Select(module->out_keys()),
             Stack(steps, -1).Select(module->out_keys()), 1e-5));
  });
}

TEST(Recurrent, StartsFromZerosWhereIsInit) {
  const ModulePtr module = Lstm({.input_size = 3, .hidden_size = 4});
  const TensorDict data =
      Steps(*module, {2}, 0).Set("is_init", test::Bools({1, 0}).view({2, 1}));
  data["recurrent_state_c"][0].fill_(std::numeric_limits<double>::quiet_NaN());
  const Tensor fresh =
      module->Forward(data.Select({"observation", "is_init"}))["features"];
  module->Forward(data);
  EXPECT_TRUE(Equal(data["features"][0], fresh[0]));
  EXPECT_FALSE(Equal(data["features"][1], fresh[1]));
}

TEST(Recurrent, GradientsStopAtAnEpisodesStart) {
  const ModulePtr module = Gru({.input_size = 3, .hidden_size = 4});
  const TensorDict data =
      Steps(*module, {4}, 0)
          .Set("is_init", test::Bools({0, 0, 1, 0}).view({4, 1}));
  data["observation"].requires_grad_();
  module->Forward(data, kSequence)["features"][3].sum().backward();
  EXPECT_TRUE(
      Equal(data["observation"].grad().any(1), test::Bools({0, 0, 1, 1})));
}

TEST(Recurrent, RunsUnderVmapInBothModes) {
  const RecurrentOptions options = {
      .input_size = 3, .hidden_size = 4, .layers = 2};
  for (const ModulePtr& module : {Gru(options), Lstm(options)}) {
    for (const Context& context : {Context(), kSequence}) {
      const TensorDict data = Steps(*module, {2, 5}, 0);
      EXPECT_TRUE(Near(Vmap([&](const TensorDict& row) {
                         return module->Forward(row, context);
                       })(data),
                       module->Forward(data.ShallowCopy(), context), 1e-5));
    }
  }
}

TEST(Recurrent, AnyModelTellsItsSpecs) {
  const ModulePtr gru = Gru({.input_size = 3, .hidden_size = 4});
  const ModulePtr model =
      Sequential({std::make_shared<ModuleWrapper>(Sequential({gru})),
                  Lstm({.input_size = 4,
                        .hidden_size = 5,
                        .layers = 2,
                        .in_key = "features",
                        .out_key = "top",
                        .state_key = {"memory", "top"}})});
  const Composite state = {{"recurrent_state", Unbounded({1, 4})},
                           {{"memory", "top_h"}, Unbounded({2, 5})},
                           {{"memory", "top_c"}, Unbounded({2, 5})}};
  EXPECT_EQ(model->state_spec(), state);
  EXPECT_EQ(model->input_spec(),
            Composite(state)
                .Set("observation", Unbounded({3}))
                .Set("is_init", Categorical(2, {1}, at::kBool)));
  EXPECT_EQ(model->output_spec(), (Composite{{"features", Unbounded({4})},
                                             {"top", Unbounded({5})},
                                             {"next", state}}));
  EXPECT_TRUE(
      model->output_spec().Contains(model->Forward(Steps(*model, {2}, 0))));

  EXPECT_ERROR(
      R"(two recurrent modules keep their state under "recurrent_state")",
      Sequential({model, gru->Clone()}));
}

TEST(Recurrent, NamesWhatDoesNotFit) {
  const ModulePtr module = Gru({.input_size = 3, .hidden_size = 4});
  EXPECT_ERROR("PrimersFor",
               module->Forward(Steps(*module, {2}, 0).Select({"observation"})));
  EXPECT_ERROR(
      R"("recurrent_state" to have the shape [2, 1, 4], not [2, 4])",
      module->Forward(
          Steps(*module, {2}, 0).Set("recurrent_state", at::zeros({2, 4}))));
  EXPECT_ERROR(
      R"("observation" to have the shape [2, 3])",
      module->Forward(
          Steps(*module, {2}, 0).Set("observation", at::zeros({2, 4}))));
  EXPECT_ERROR("the last batch dim is time",
               module->Forward(Steps(*module, {}, 0), kSequence));
  EXPECT_ERROR("hidden_size 0", Gru({.input_size = 3}));
  EXPECT_THAT(module->Forward(Steps(*module, {0}, 0))["features"].sizes(),
              ElementsAre(0, 4));
}

}  // namespace
}  // namespace tandem

#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/model.h"
#include "tandem/modules/observation_encoder.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using testing::ElementsAre;

Model Made(const char* id, const EnvSpecs& one, const Args& args = {}) {
  return MakeModel(id, Batched(one, 5), args, Rng(0));
}

at::IntArrayRef FirstLayer(const Model& model) {
  return model.policy->Parameters()[{"head", "0", "weight"}].sizes();
}

Composite Mixed() {
  return {{"pixels", Bounded(0, 255, {9, 12, 3}, at::kByte)},
          {{"arm", "angles"}, Unbounded({2, 3}, at::kDouble)},
          {"room", Categorical(4)},
          {"keys", MultiCategorical({2, 3})},
          {"lit", Binary(2)},
          {"step_count", Unbounded({1}, at::kLong)},
          {{"raw", "room"}, Unbounded({1})}};
}

TEST(ObservationEncoder, MakesOneVectorOfAnyObservations) {
  const auto features = [](const Composite& observation, const Args& args) {
    const EnvSpecs specs =
        Batched({.observation = observation, .action = Categorical(2)}, 5);
    const ObservationEncoder encoder =
        MakeObservationEncoder(specs, args, "seen");
    args.CheckAllRead();
    EXPECT_THAT(
        encoder.module->Forward(specs.observation.Zero())["seen"].sizes(),
        ElementsAre(5, encoder.features));
    return encoder.features;
  };
  EXPECT_EQ(features({{"observation", Unbounded({3})}}, {}), 3);
  EXPECT_EQ(features(Mixed(), {{"conv_features", "10"}}), 10 + 6 + 4 + 6 + 2);
  EXPECT_EQ(features(Mixed(), {{"inputs", "room"}, {"trunk_hidden", "7"}}), 7);
  EXPECT_ERROR("also an observation", features({{"seen", Unbounded({3})}}, {}));
}

TEST(BuiltInModels, FitEveryKindOfObservationAndAction) {
  const std::vector<std::pair<const char*, Spec>> kinds = {
      {"actor_critic", Categorical(4)},
      {"actor_critic", MultiCategorical({2, 5})},
      {"actor_critic", Categorical(3, {2})},
      {"actor_critic", Unbounded({2})},
      {"actor_critic", Unbounded({2, 3}, at::kDouble)},
      {"actor_critic", Bounded(-7, -5, {2, 2}, at::kChar)},
      {"actor_critic", OneHot(3, {2})},
      {"q_network", Categorical(4)},
      {"q_network", Binary(3)},
      {"soft_actor_critic", Bounded(3, 4, {})},
      {"soft_actor_critic", Bounded(3, 4, {2, 2}, at::kDouble)},
      {"soft_actor_critic", Bounded(3, 4, {2})}};
  const std::vector<Composite> observations = {
      {{"observation", Unbounded({3})}},
      {{"observation", Categorical(16)}},
      {{"features", Bounded(0, 255, {4, 40, 36}, at::kByte)}},
      {{"observation", Bounded(0, 255, {10, 10}, at::kByte)}},
      Mixed()};
  Rng rng(0);
  for (const auto& [id, action] : kinds) {
    for (const Composite& observation : observations) {
      SCOPED_TRACE(c10::str(id, " ", action, " ", observation));
      const Model model =
          Made(id, {.observation = observation, .action = action});
      const TensorDict seen = observation.Rand(rng, {2, 7});
      const TensorDict data = model.policy->Forward(seen.ShallowCopy());
      EXPECT_TRUE(action.Contains(data["action"]));
      EXPECT_TRUE(test::Equal(data.Select(model.policy->in_keys()),
                              seen.Select(model.policy->in_keys())));
      if (model.value == nullptr) continue;
      const bool twin = std::string_view(id) == "soft_actor_critic";
      EXPECT_THAT(
          model.value
              ->Forward(data)[twin ? "state_action_value" : "state_value"]
              .sizes(),
          ElementsAre(2, 7, twin ? 2 : 1));
    }
  }
}

TEST(BuiltInModels, ReadAllButTheBookkeepingUnlessTold) {
  const EnvSpecs specs = {.observation = Mixed(), .action = Categorical(2)};
  EXPECT_THAT(FirstLayer(Made("actor_critic", specs)),
              ElementsAre(64, 6 + 6 + 2 + 128 + 4));
  EXPECT_THAT(
      FirstLayer(Made("actor_critic", specs, {{"inputs", "arm/angles"}})),
      ElementsAre(64, 6));
  // An image alone needs no more than the ConvNet's own dense layer.
  EXPECT_THAT(FirstLayer(Made("actor_critic", specs, {{"inputs", "pixels"}})),
              ElementsAre(2, 128));
  EXPECT_ERROR(R"(did you mean "pixels"?)",
               Made("actor_critic", specs, {{"inputs", "pixel"}}));
}

TEST(BuiltInModels, TakeAnImagesChannelsFromEitherEndAndFromAStack) {
  const auto logits = [](const at::Tensor& images) {
    const Model model = Made(
        "actor_critic",
        {.observation = Bounded(0, 255, images.sizes().slice(1), at::kByte),
         .action = Categorical(2)});
    return model.policy->Forward(
        TensorDict({{"observation", images}}, {2}))["logits"];
  };
  const at::Tensor images = at::randint(256, {2, 6, 9, 12}, at::kByte);
  const at::Tensor stack = images.view({2, 2, 3, 9, 12});
  EXPECT_TRUE(test::Near(logits(stack), logits(images), 1e-6));
  EXPECT_TRUE(test::Near(logits(stack.movedim(2, 4).contiguous()),
                         logits(images), 1e-6));
  EXPECT_TRUE(test::Near(logits(images.movedim(1, 3).contiguous()),
                         logits(images), 1e-6));

  // More planes than a side is long.
  const at::Tensor boards = at::randint(256, {2, 17, 8, 8}, at::kByte);
  EXPECT_TRUE(test::Near(logits(boards.movedim(1, 3).contiguous()),
                         logits(boards), 1e-6));
}

TEST(BuiltInModels, KeepToAnActionMask) {
  const EnvSpecs specs = {
      .observation = Composite{{"observation", Unbounded({1})},
                               {"legal", Binary(3, {}, at::kBool)}},
      .action = Categorical(3),
      .action_masks = {{"action", "legal"}}};
  for (const char* id : {"actor_critic", "q_network"}) {
    const TensorDict data({{"observation", at::randn({99, 1})},
                           {"legal", test::Bools({0, 1, 0}).expand({99, 3})}},
                          {99});
    EXPECT_TRUE(Made(id, specs)
                    .policy->Forward(data)["action"]
                    .eq(1)
                    .all()
                    .item<bool>())
        << id;
  }
}

TEST(BuiltInModels, TakeAMaskOfAnyDtypeAndSeeItIfThereIsNothingElse) {
  const EnvSpecs specs = {.observation = Composite{{"legal", Unbounded({3})}},
                          .action = Categorical(3),
                          .action_masks = {{"action", "legal"}}};
  for (const char* id : {"actor_critic", "q_network"}) {
    const TensorDict data(
        {{"legal", test::Floats({0, 0, 0.5}).expand({99, 3})}}, {99});
    EXPECT_TRUE(Made(id, specs)
                    .policy->Forward(data)["action"]
                    .eq(2)
                    .all()
                    .item<bool>())
        << id;
  }
}

TEST(BuiltInModels, GiveActorAndCriticTheirOwnInputsSizesAndTrunks) {
  const EnvSpecs specs = {.observation = Mixed(),
                          .action = Bounded(-1, 1, {2})};
  for (const char* id : {"actor_critic", "soft_actor_critic"}) {
    const Model model = Made(
        id, specs,
        {{"actor.inputs", "room"}, {"actor.hidden", "7"}, {"hidden", "9"}});
    EXPECT_THAT(model.policy->in_keys(), ElementsAre("room"));
    EXPECT_THAT(model.value->in_keys(),
                testing::IsSupersetOf({Key("pixels"), Key("room")}));
    EXPECT_THAT(FirstLayer(model), ElementsAre(7, 4));
    const char* head =
        std::string_view(id) == "actor_critic" ? "head" : "first";
    EXPECT_EQ((model.value->Parameters()[{head, "0", "weight"}].size(0)), 9);
  }
  for (const std::string_view trunks : {"auto", "separate"}) {
    const Model model = Made("actor_critic", specs,
                             {{"trunk_hidden", "5"}, {"trunks", trunks}});
    const Key key = {"trunk", "dense", "0", "weight"};
    EXPECT_EQ(
        model.policy->Parameters()[key].is_same(model.value->Parameters()[key]),
        trunks == "auto");
  }
}

TEST(BuiltInModels, SeeSmallIntegersAndPixelsByTheirBounds) {
  const auto logits = [](const Spec& spec, const at::Tensor& values,
                         const char* by_bounds = "true") {
    return Made("actor_critic", {.observation = spec, .action = Categorical(2)},
                {{"scale_by_bounds", by_bounds}})
        .policy->Forward(
            {{{"observation", values.to(spec.dtype())}}, {3}})["logits"];
  };
  for (const std::vector<int64_t>& shape :
       {std::vector<int64_t>{2}, {2, 8, 8}}) {
    const at::Tensor flags =
        at::randint(2, internal::ReplacePrefix(shape, 0, {3}));
    const at::Tensor expected = logits(Bounded(0, 1, shape), flags);
    EXPECT_TRUE(test::Near(logits(Bounded(0, 1, shape, at::kByte), flags),
                           expected, 1e-6));
    EXPECT_TRUE(
        test::Near(logits(Bounded(0, 900, shape, at::kInt), flags.mul(900)),
                   expected, 1e-6));
    EXPECT_TRUE(
        test::Near(logits(Unbounded(shape, at::kLong), flags), expected, 1e-6));
    EXPECT_TRUE(test::Near(
        logits(Bounded(0, 1, shape, at::kByte), flags.mul(255), "false"),
        expected, 1e-6));
    if (shape.size() > 1) {
      EXPECT_TRUE(test::Near(logits(Bounded(0, 255, shape), flags.mul(255)),
                             expected, 1e-6));
    }
  }
}

TEST(BuiltInModels, HaveConvNetsForBoolImagesAndOnRequestForBoards) {
  const auto first = [](const Spec& seen, const Args& args) {
    return Made("actor_critic", {.observation = seen, .action = Categorical(2)},
                args)
        .policy->Parameters()
        .Get({"trunk", "encoder", "0", "convolution", "0", "weight"},
             at::randn({}))
        .sizes()
        .vec();
  };
  const Spec flags = Binary(4, {10, 10}, at::kBool);
  EXPECT_THAT(first(flags, {}), ElementsAre());
  EXPECT_THAT(first(flags, {{"binary_images", "true"}}),
              ElementsAre(16, 4, 3, 3));
  EXPECT_THAT(first(Bounded(0, 1, {6, 7, 2}),
                    {{"conv.0.channels", "5"}, {"conv.0.kernel", "4"}}),
              ElementsAre(5, 2, 4, 4));
  EXPECT_THAT(first(Categorical(3, {3, 3}), {{"residual", "true"}}),
              ElementsAre(16, 3, 3, 3));
}

TEST(BuiltInModels, EmbedACategoryThatHasTooManyValues) {
  const Model model =
      Made("q_network",
           {.observation = Composite{{"item", Categorical(5000)},
                                     {"room", Categorical(4)}},
            .action = Categorical(2)},
           {{"max_one_hot", "256"}});
  EXPECT_THAT(
      (model.policy->Parameters()[{"trunk", "encoder", "0", "weight"}].sizes()),
      ElementsAre(5000, 32));
  EXPECT_THAT(FirstLayer(model), ElementsAre(64, 32 + 4));
}

TEST(BuiltInModels, DrawTheSameActionsInAnyUnits) {
  const auto drawn = [](double low, double high) {
    Rng rng(1);
    return Made("actor_critic",
                {.observation = Unbounded({1}),
                 .action = Bounded(low, high, {2})},
                {{"normalize_actions", "true"}})
        .policy->Forward({{{"observation", test::Counting({9, 1})}}, {9}},
                         {.rng = &rng})["action"];
  };
  const at::Tensor plain = drawn(-1, 1);
  EXPECT_TRUE(test::Near(drawn(100, 200), plain.mul(50).add(150), 1e-4));
  EXPECT_TRUE(test::Near(drawn(7, 7), plain.add(7), 1e-5));
  constexpr double kHuge = std::numeric_limits<float>::max();
  EXPECT_TRUE(test::Equal(drawn(-kHuge, kHuge), plain));
  EXPECT_TRUE(test::Near(drawn(30, kHuge), plain.add(30), 1e-5));
}

// Exports and checkpoints hold them.
TEST(BuiltInModels, HaveTheDocumentedKeys) {
  const Args linear = {{"inputs", "observation"}};
  Args(linear).SetIntegers("hidden", {});
  const EnvSpecs specs = {.observation = Bounded(0, 1, {1, 8, 8}),
                          .action = Bounded(-1, 1, {1})};
  const auto weights = [](const ModulePtr& module) {
    std::vector<std::string> keys = test::KeysIn(module->Parameters());
    std::erase_if(keys, [](const std::string& key) {
      return absl::StrContains(key, "bias");
    });
    return keys;
  };
  EXPECT_THAT(
      weights(Made("actor_critic", specs, {{"recurrent", "gru"}}).policy),
      ElementsAre("head/0/weight", "scale/log_scale",
                  "trunk/encoder/0/convolution/0/weight",
                  "trunk/encoder/0/convolution/1/weight",
                  "trunk/encoder/0/convolution/2/weight",
                  "trunk/memory/weight_hh_l0", "trunk/memory/weight_ih_l0"));
  EXPECT_THAT(
      weights(Made("soft_actor_critic",
                   {.observation = Unbounded({1}), .action = specs.action},
                   linear)
                  .value),
      ElementsAre("first/0/weight", "second/0/weight"));
  EXPECT_THAT(
      weights(Made("q_network",
                   {.observation = Unbounded({1}), .action = Categorical(2)},
                   {{"dueling", "true"}, {"hidden", "3"}})
                  .policy),
      ElementsAre("head/0/weight", "head/1/weight", "state_head/0/weight",
                  "state_head/1/weight"));
}

TEST(BuiltInModels, RefuseWhatTheyCannotServe) {
  const auto with = [](const Spec& action) {
    return EnvSpecs{.observation = Unbounded({3}), .action = action};
  };
  EXPECT_ERROR("more than 65536 values",
               Made("actor_critic", with(Unbounded({2}, at::kLong))));
  EXPECT_ERROR("needs discrete actions",
               Made("q_network", with(Unbounded({2}))));
  EXPECT_ERROR("more than 4096 combinations",
               Made("q_network", with(Binary(13))));
  EXPECT_ERROR("no input is an image", Made("q_network", with(Categorical(2)),
                                            {{"conv.0.kernel", "2"}}));
  EXPECT_ERROR("must be a list of layers",
               Made("q_network", with(Categorical(2)), {{"conv", "16"}}));
  Args empty_layer;
  empty_layer.Set({.name = "conv.0"});
  EXPECT_ERROR("must be a layer such as",
               Made("q_network", with(Categorical(2)), empty_layer));
  EXPECT_ERROR(
      "has a kernel of 4, but its input is only 3 by 3",
      Made("q_network",
           {.observation = Unbounded({3, 3}), .action = Categorical(2)},
           {{"conv.0.kernel", "4"}}));
  EXPECT_ERROR(
      "cannot be shared",
      Made("actor_critic", {.observation = Mixed(), .action = Categorical(2)},
           {{"trunks", "shared"}, {"actor.inputs", "room"}}));
  EXPECT_ERROR("with finite bounds",
               Made("soft_actor_critic", with(Unbounded({2}))));
  EXPECT_ERROR("ppo and impala train recurrent ones",
               Made("q_network", with(Categorical(2)), {{"recurrent", "gru"}}));
  EXPECT_ERROR(
      R"(writes "loc", which is also an observation)",
      Made("actor_critic", {.observation = Composite{{"loc", Unbounded({2})}},
                            .action = Unbounded({2})}));
  EXPECT_ERROR("more than 1048576 features",
               Made("q_network", {.observation = Categorical(1 << 30),
                                  .action = Categorical(2)}));
}

}  // namespace
}  // namespace tandem

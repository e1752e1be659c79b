#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "gtest/gtest.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/check_env.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/transform_module.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Floats;
using test::TestDevice;

enum class Place : uint8_t {
  kAlone,
  kInsideSerial,
  kInsideParallel,
  kOutsideSerial,
  kOutsideParallel
};

// Whether on the test device, whether each of observation and action is
// renamed, and where the transform is.
class PartialCast
    : public testing::TestWithParam<std::tuple<bool, bool, bool, Place>> {};

TEST_P(PartialCast, PassesTheCheckAndHasNoDevice) {
  const auto [on_test_device, renames_observation, renames_action, place] =
      GetParam();
  const at::Device from =
      on_test_device ? TestDevice(0) : at::Device(at::kCPU, 0);
  const at::Device to =
      on_test_device ? TestDevice(1) : at::Device(at::kCPU, 1);
  const std::string observation =
      renames_observation ? "obs_device" : "observation";
  const std::string action = renames_action ? "action_device" : "action";
  const auto make = [&]() -> std::unique_ptr<Env> {
    EnvOptions options = {.batch = 2, .device = from};
    const WorkerKind kind =
        place == Place::kInsideSerial || place == Place::kOutsideSerial
            ? WorkerKind::kSerial
            : WorkerKind::kProcess;
    if (place == Place::kInsideSerial || place == Place::kInsideParallel) {
      options.args = {{"cast", to.str()},
                      {"observation_key", observation},
                      {"action_key", action}};
      return ParallelEnv(2, "Gadget", options, kind);
    }
    return Transformed(
        place == Place::kAlone ? MakeEnv("Gadget", options)
                               : ParallelEnv(2, "Gadget", options, kind),
        std::make_shared<DeviceCastTransform>(
            to, std::nullopt,
            TransformKeys{
                {"observation"}, {observation}, {"action"}, {action}}));
  };
  CheckEnvSpecs(make, {.steps = 8});

  const std::unique_ptr<Env> env = make();
  const EnvSpecs& specs = env->specs();
  EXPECT_FALSE(env->device() || specs.action.device() ||
               specs.reward.device() || specs.done.device() ||
               specs.observation.GetNested("agents").device());
  EXPECT_EQ(specs.observation[observation].device(), to);
  EXPECT_EQ(specs.observation["observation"].device(),
            renames_observation ? from : to);
  EXPECT_EQ(specs.action["action"].device(), renames_action ? from : to);
  EXPECT_EQ(specs.reward["reward"].device(), from);
  const TensorDict data = Rollout(env, nullptr, {.steps = 3});
  EXPECT_FALSE(data.device() || data.GetNested("next").device());
  EXPECT_TRUE(Equal(data[observation], data["observation"]));
}

INSTANTIATE_TEST_SUITE_P(
    All, PartialCast,
    testing::Combine(testing::Bool(), testing::Bool(), testing::Bool(),
                     testing::Values(Place::kAlone, Place::kInsideSerial,
                                     Place::kInsideParallel,
                                     Place::kOutsideSerial,
                                     Place::kOutsideParallel)));

TEST(DeviceCast, WholeMovesEverythingAndBack) {
  const auto cast = std::make_shared<DeviceCastTransform>(TestDevice(1));
  const auto env = Transformed(
      MakeEnv("Gadget", {.batch = 2, .device = TestDevice(0)}), cast);
  EXPECT_EQ(cast->device(), TestDevice(1));
  EXPECT_EQ(cast->orig_device(), TestDevice(0));
  EXPECT_EQ(env->device(), TestDevice(1));
  EXPECT_EQ(env->specs().action.device(), TestDevice(1));
  const TensorDict data = Rollout(env, nullptr, {.steps = 5});
  EXPECT_EQ(data.device(), TestDevice(1));
  EXPECT_EQ(cast->Inverse(data, {}).device(), TestDevice(0));
  EXPECT_TRUE(Equal(
      data, Rollout(MakeEnv("Gadget", {.batch = 2}), nullptr, {.steps = 5})));
}

TEST(DeviceCast, WholeGathersAnEnvironmentThatHasNoDevice) {
  CheckEnvSpecs(
      [] {
        return Transformed(
            MakeEnv("Gadget", {.batch = 2, .args = {{"cast", "test:1"}}}),
            std::make_shared<DeviceCastTransform>(TestDevice(0)));
      },
      {.steps = 8});
  EXPECT_ERROR("needs an orig_device",
               DeviceCastTransform(TestDevice(0)).Inverse(TensorDict(), {}));
}

TEST(DeviceCast, PartialLeavesNoDeviceAloneComposedOrInAModel) {
  const TransformPtr cast = std::make_shared<DeviceCastTransform>(
      TestDevice(1), TestDevice(0), TransformKeys{{"a"}, {"b"}, {"c"}, {"d"}});
  const auto data = [] {
    return TensorDict({{"a", Floats({1})}, {"c", Floats({2})}}, {1},
                      at::Device(at::kCPU));
  };
  for (const TensorDict& result :
       {cast->Forward(data(), {}), Compose({cast})->Forward(data(), {}),
        Sequential({AsModule(cast, {"a"}, {"b"})})->Forward(data())}) {
    EXPECT_FALSE(result.device());
    EXPECT_TRUE(result["a"].is_cpu());
    EXPECT_EQ(result["b"].device(), TestDevice(1));
  }
  const TensorDict back = Compose({cast})->Inverse(data(), {});
  EXPECT_FALSE(back.device());
  EXPECT_TRUE(back["c"].is_cpu());
  EXPECT_EQ(back["d"].device(), TestDevice(0));
  EXPECT_FALSE(cast->Forward(data().Select({"c"}), {}).Contains("b"));
}

TEST(CameraExample, RunsOnAnotherDevice) {
  const auto make = [](at::Device device) {
    return MakeEnv("Camera-v0", {.batch = 3,
                                 .args = {{"size", "6"}, {"battery", "4"}},
                                 .device = device});
  };
  const CheckEnvReport report =
      CheckEnvSpecs([&] { return make(TestDevice(1)); }, {.steps = 20});
  EXPECT_TRUE(report.has_snapshots);
  const TensorDict data = Rollout(make(TestDevice(1)), nullptr, {.steps = 20});
  EXPECT_EQ(data["pixels"].device(), TestDevice(1));
  EXPECT_TRUE(Equal(data, Rollout(make(at::kCPU), nullptr, {.steps = 20})));
}

}  // namespace
}  // namespace tandem

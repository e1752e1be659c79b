#include "tandem/envs/batched/batched_env.h"

#include <ATen/Context.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/rand.h>
#include <sys/wait.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <latch>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/check_env.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/mock_envs.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Longs;

ModulePtr Remembering() {
  return Sequential({Gru({.input_size = 1, .hidden_size = 2}),
                     SampleCategorical("features", "action")});
}

TANDEM_INTERNAL_AT_STARTUP(
    RegisterEnv("PrimedCorridor", [](const Args& args, int64_t batch,
                                     at::Device /*device*/) {
      return Transformed(MakeEnv("Corridor", {.batch = batch, .args = args}),
                         PrimersFor(Remembering()));
    }));

bool HasChildren() {
  return waitpid(-1, nullptr, WNOHANG) != -1 || errno != ECHILD;
}

size_t OpenFiles() {
  return std::ranges::distance(
      std::filesystem::directory_iterator("/proc/self/fd"));
}

class EachKind : public testing::TestWithParam<WorkerKind> {
 protected:
  static std::unique_ptr<BatchedEnv> Make(int64_t workers, std::string_view id,
                                          const EnvOptions& options) {
    return ParallelEnv(workers, id, options, GetParam());
  }
};

TEST_P(EachKind, GivesWhatOneBatchDoesForAnyNumberOfWorkers) {
  for (const char* id : {"Corridor", "Gadget"}) {
    const TensorDict expected =
        Rollout(MakeEnv(id, {.batch = 5}), nullptr, {.steps = 40});
    for (const int64_t workers : {1, 3}) {
      EXPECT_TRUE(Equal(
          Rollout(Make(workers, id, {.batch = 5}), nullptr, {.steps = 40}),
          expected))
          << id << workers;
    }
  }
  EXPECT_TRUE(CheckEnvSpecs([] { return Make(2, "Gadget", {.batch = 3}); },
                            {.steps = 16})
                  .has_snapshots);
  EXPECT_FALSE(
      Make(2, "Counter", {.batch = 2, .args = {{"snapshots", "false"}}})
          ->Save());
}

TEST_P(EachKind, CarriesRecurrentStateInsideOrOutside) {
  const ModulePtr policy = Remembering();
  const TensorDict expected =
      Rollout(MakeEnv("PrimedCorridor", {.batch = 4}), policy, {.steps = 60});
  ASSERT_TRUE((expected[{"next", "done"}].any().item<bool>()));
  EXPECT_TRUE(Equal(
      Rollout(Make(2, "PrimedCorridor", {.batch = 4}), policy, {.steps = 60}),
      expected));
  EXPECT_TRUE(Equal(Rollout(Transformed(Make(2, "Corridor", {.batch = 4}),
                                        PrimersFor(policy)),
                            policy, {.steps = 60}),
                    expected));
}

TEST_P(EachKind, NoTwoWorkersSeedsOrCallsShareAStream) {
  // This environment draws for its whole batch at once.
  const auto env = Make(3, "Counter", {.batch = 3});
  std::set<float> draws;
  for (const uint64_t seed : {0, 1}) {
    Rng rng(seed);
    for (int call = 0; call < 3; ++call) {
      for (const at::Tensor& draw :
           env->Reset({.rng = &rng})[{"sensor", "noise"}].flatten().unbind()) {
        draws.insert(draw.item<float>());
      }
    }
  }
  EXPECT_EQ(draws.size(), 2 * 3 * 3 * 2);
}

TEST_P(EachKind, OnlyTheOutermostFlagResets) {
  const TensorDict data =
      Rollout(Transformed(Make(2, "Gadget", {.batch = 3}), Compose({})),
              nullptr, {.steps = 5});
  EXPECT_TRUE(Equal(data["observation"][1].select(1, 0),
                    test::Floats({0, 1, 2, 0, 1})));
  EXPECT_TRUE(Equal(data[{"agents", "done"}][1].flatten(),
                    test::Bools({0, 0, 1, 0, 1, 0, 0, 0, 1, 0})));
  EXPECT_THAT(data.GetNested("agents").batch_size(),
              testing::ElementsAre(3, 5, 2));
}

TEST_P(EachKind, SendAndReceiveMakeAStep) {
  const auto env = Make(2, "Counter", {.batch = 3});
  EXPECT_ERROR("call Send first", env->Receive());
  const TensorDict data = env->Reset().Set("action", Longs({2, 0, 1}));
  env->Send(data);
  EXPECT_ERROR("call Receive first", env->Reset());
  EXPECT_ERROR("call Receive first", env->Step(data.ShallowCopy()));
  EXPECT_TRUE(Equal(env->Receive()[{"next", "reward"}].flatten(),
                    test::Floats({2, 0, 1})));
  EXPECT_TRUE(Equal(data[{"next", "observation"}], at::ones({3, 1})));
  EXPECT_ERROR("to fit", env->Send(env->Reset().Set(
                             "action", Longs({2, 0, 1}).view({3, 1}))));
}

TEST_P(EachKind, AnExceptionNamesTheWorkerAndCanBeSurvived) {
  const auto env = Make(3, "Corridor", {.batch = 3});
  EXPECT_ERROR(R"(worker 1 of the environment failed: "action" is 7)",
               env->Step(env->Reset().Set("action", Longs({0, 7, 8}))));
  EXPECT_TRUE(
      Equal(Rollout(*env, nullptr, {.steps = 9}),
            Rollout(MakeEnv("Corridor", {.batch = 3}), nullptr, {.steps = 9})));
  EXPECT_THROW(Make(2, "Corridor", {.batch = 2, .args = {{"lenght", "3"}}}),
               ArgError);
  EXPECT_ERROR("3 workers cannot share a batch of 2",
               Make(3, "Corridor", {.batch = 2}));
}

TEST_P(EachKind, ClosingLeavesNothingBehind) {
  const size_t files = OpenFiles();
  const Args args = {{"length", "3"}};
  const auto env = Make(2, "Corridor", {.batch = 2, .args = args});
  EXPECT_EQ(args.Resolved().size(), 2);
  env->Send(env->Reset().Set("action", Longs({0, 1})));
  env->Close();
  env->Close();
  EXPECT_FALSE(HasChildren());
  EXPECT_EQ(OpenFiles(), files);
  EXPECT_THAT(test::ReadFile("/proc/self/maps"),
              testing::Not(testing::HasSubstr("memfd:tandem")));
  EXPECT_ERROR("has been closed", env->Reset());
}

INSTANTIATE_TEST_SUITE_P(All, EachKind,
                         testing::Values(WorkerKind::kSerial,
                                         WorkerKind::kThread,
                                         WorkerKind::kProcess));

TEST(ParallelEnv, AProcessThatCrashesOrHangsIsNamed) {
  for (const auto& [fault, cause] :
       {std::pair("crash", "its process was ended by signal 9"),
        {"hang", "it did not answer within 1 s"}}) {
    const auto env = ParallelEnv(
        2, "Faulty", {.batch = 2, .args = {{"fault", fault}, {"at", "2"}}},
        WorkerKind::kProcess, {.step_s = 1});
    EXPECT_ERROR(std::string("worker 0 of the environment failed: ") + cause,
                 Rollout(*env, nullptr, {.steps = 5}));
    EXPECT_FALSE(HasChildren());
    EXPECT_ERROR("lost a worker", env->Reset());
  }
}

struct Latches {
  std::latch released{1};
  std::latch destroyed{1};
};

// Its reset waits until the test lets it go on.
class Stuck final : public Env {
 public:
  explicit Stuck(std::shared_ptr<Latches> latches)
      : Env(Batched({}, 1)), latches_(std::move(latches)) {}
  ~Stuck() override { latches_->destroyed.count_down(); }

 private:
  void DoReset(const at::Tensor& /*mask*/, TensorDict& /*observation*/,
               const Context& /*context*/) override {
    latches_->released.wait();
  }
  void DoStep(const TensorDict& /*input*/, TensorDict& /*next*/,
              const Context& /*context*/) override {}

  std::shared_ptr<Latches> latches_;
};

TEST(ParallelEnv, AThreadThatHangsIsNamedAndLeftToEnd) {
  const auto latches = std::make_shared<Latches>();
  const auto env = ParallelEnv(
      1, [&](int64_t /*worker*/) { return std::make_unique<Stuck>(latches); },
      {.step_s = 0.1});
  EXPECT_ERROR(
      "worker 0 of the environment failed: it did not answer within 0.1 s",
      env->Reset());
  latches->released.count_down();
  EXPECT_TRUE(test::Eventually([&] { return latches->destroyed.try_wait(); }));
}

TEST(SerialEnv, JoinsWorkersThatDifferInRowsAndBounds) {
  const auto env = SerialEnv(2, [](int64_t worker) {
    return MakeEnv("Corridor", {.batch = worker + 1,
                                .args = {{"length", worker == 0 ? "3" : "7"}}});
  });
  EXPECT_TRUE(Equal(env->specs().observation["observation"].high().flatten(),
                    test::Floats({3, 7, 7})));
  EXPECT_ERROR("worker 1 has other keys", SerialEnv(2, [](int64_t worker) {
                 return MakeEnv(worker == 0 ? "Corridor" : "Counter");
               }));
  EXPECT_ERROR(
      "worker 0 of the environment failed: the factory gave no environment",
      SerialEnv(1, [](int64_t /*worker*/) { return nullptr; }));
}

// It shows a number that it drew when it was built, and one from the context's
// own stream.
class Drawing final : public Env {
 public:
  Drawing(const Args& /*args*/, int64_t batch, at::Device /*device*/)
      : Env(Batched({.observation = Unbounded({2})}, batch)),
        built_(at::rand({batch})) {}

 private:
  void DoReset(const at::Tensor& /*mask*/, TensorDict& observation,
               const Context& context) override {
    observation["observation"]
        .fill_(context.rng->Uniform())
        .select(1, 0)
        .copy_(built_);
  }
  void DoStep(const TensorDict& /*input*/, TensorDict& /*next*/,
              const Context& /*context*/) override {}

  at::Tensor built_;
};

TANDEM_REGISTER_ENV("Drawing", Drawing);

TEST(ParallelEnv, EveryWorkerDrawsNumbersOfItsOwnAndTheSameInAnyKind) {
  const auto first = [](WorkerKind kind) {
    at::manual_seed(0);
    Rng rng(0);
    return ParallelEnv(2, "Drawing", {.batch = 2}, kind)
        ->Reset({.rng = &rng})["observation"];
  };
  const at::Tensor serial = first(WorkerKind::kSerial);
  EXPECT_TRUE(serial[0].ne(serial[1]).all().item<bool>());
  EXPECT_TRUE(Equal(first(WorkerKind::kThread), serial));
  EXPECT_TRUE(Equal(first(WorkerKind::kProcess), serial));
}

}  // namespace
}  // namespace tandem

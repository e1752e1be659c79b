#include "tandem/envs/info.h"

#include <ATen/ops/arange.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "gtest/gtest.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/envs/rollouts/info_tracker.h"
#include "tandem/envs/transforms/history.h"
#include "tandem/envs/transforms/stepping.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/tests/envs/small_policies.h"
#include "tandem/tests/support/expect.h"

namespace tandem {
namespace {

using internal::InfoValues;

// Five steps, each of which reports `names` numbers beside its own two.
class Reporter {
 public:
  struct State {
    int steps;
  };

  explicit Reporter(const Args& args) : names_(args.Get("names", 0)) {}

  static EnvSpecs Specs() {
    return {.observation = Unbounded({1}), .action = Categorical(2)};
  }
  static State Reset(Rng& /*rng*/) { return {}; }
  static Outcome Step(State& state, int64_t /*action*/, Rng& /*rng*/) {
    return {.terminated = ++state.steps >= 5};
  }
  static void Observe(const State& /*state*/, std::span<float> /*out*/) {}
  void Report(const State& state, Info& info) const {
    info.Set("steps", state.steps);
    info.Set("cost", 0.5);
    for (int i = 0; i < names_; ++i) info.Set(std::to_string(i), 1);
  }

 private:
  int names_;
};
TANDEM_REGISTER_ENV("Reporter", Reporter);

// Row i ends after i + 1 steps, but goes on counting if it is stepped further.
class BatchReporter final : public Env {
 public:
  explicit BatchReporter(int64_t batch)
      : Env(Batched(Reporter::Specs(), batch)),
        steps_(specs().reward["reward"].Zero()) {}

 private:
  void DoReset(const at::Tensor& mask, TensorDict& /*observation*/,
               const Context& /*context*/) override {
    steps_.masked_fill_(mask.unsqueeze(1), 0);
  }
  void DoStep(const TensorDict& /*input*/, TensorDict& next,
              const Context& context) override {
    ReportInfo(context, "steps", steps_.add_(1));
    next.Set("terminated", steps_.gt(at::arange(batch()).unsqueeze(1)));
  }

  at::Tensor steps_;
};

InfoValues InfoOf(const std::unique_ptr<Env>& env) {
  return internal::Evaluate(*env, test::Constant(0),
                            {.episodes = env->batch(), .info_sums = {"cost"}},
                            Rng(0))
      .info;
}

TEST(Info, OfAPlainEnvironmentIsTheLastValueOrTheSum) {
  const InfoValues expected = {{"cost", 2.5}, {"steps", 5}};
  EXPECT_EQ(InfoOf(MakeEnv("Reporter", {.batch = 3})), expected);
  for (const WorkerKind kind :
       {WorkerKind::kSerial, WorkerKind::kThread, WorkerKind::kProcess}) {
    EXPECT_EQ(InfoOf(ParallelEnv(2, "Reporter", {.batch = 3}, kind)), expected);
  }
}

TEST(Info, EndsWhereATransformEndsTheEpisode) {
  EXPECT_EQ(InfoOf(Transformed(MakeEnv("Reporter"), StepCounter(3))),
            (InfoValues{{"cost", 1.5}, {"steps", 3}}));
}

TEST(Info, LeavesOutWhatFrameSkipPlaysPastARowsEnd) {
  const auto skipping = [](int64_t worker) {
    return Transformed(std::make_unique<BatchReporter>(4 + worker),
                       FrameSkip(3));
  };
  // The episodes last 1 to 4 steps, and 1 to 5.
  EXPECT_EQ(InfoOf(SerialEnv(2, skipping)), (InfoValues{{"steps", 25.0 / 9}}));
}

TEST(Info, KeepsToItsLimitOfNames) {
  const InfoValues kept =
      InfoOf(MakeEnv("Reporter", {.args = {{"names", "300"}}}));
  EXPECT_EQ(kept.size(), internal::InfoTracker::kMaxNames);
  EXPECT_EQ(kept.at("steps"), 5);
}

TEST(Info, NeedsOneNumberForEachRow) {
  EXPECT_ERROR("the info pose needs one number for each row",
               ReportInfo({}, "pose", at::arange(6).view({2, 3})));
}

}  // namespace
}  // namespace tandem

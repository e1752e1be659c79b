#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/cli/expect_failure.h"
#include "tandem/tests/cli/tandem_program.h"
#include "tandem/tests/compatibility/fixtures.h"

namespace tandem::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TensorDict WeightsOf(Training& run) {
  run.Summary();
  return Load(run.out() / "weights").value();
}

std::string From(const fs::path& source) {
  return "init_from=" + source.string();
}

Words Normalised(const Words& more) {
  return Brief(Joined({"env.id=Pendulum-v1", "ppo.epochs=1", "actors.count=0",
                       "env.transforms=[RunningObservationNorm]"},
                      more));
}

TEST(InitFrom, TakesARunACheckpointOrAnExportWithItsNormalisers) {
  Training source(Normalised({}));
  const TensorDict first = WeightsOf(source);
  Tandem exporting({"export", source.out(), "--out", "policy"});
  ASSERT_EQ(exporting.Wait(), 0);
  for (const fs::path& path :
       {source.out(), source.out() / "checkpoints/000000002048",
        exporting.folder() / "policy"}) {
    Training run(
        Normalised({From(path), "seed=9", "optimizer.lr=0", "freeze=transforms",
                    "env.args.g=3", "total_frames=256"}));
    const TensorDict weights = WeightsOf(run);
    EXPECT_TRUE(
        AllEqual(weights.GetNested("policy"), first.GetNested("policy")))
        << path;
    // An export has no critic.
    EXPECT_EQ(AllEqual(weights.GetNested("value"), first.GetNested("value")),
              path.filename() != "policy");
    EXPECT_EQ(run.Summary().at("init_from").get<std::string>(), path.string());
  }
}

TEST(InitFrom, ANormaliserGoesOnFromItsCountAndMayHaveMoved) {
  Training source(Normalised({}));
  source.Summary();
  Training run(
      Normalised({From(source.out()),
                  "env.transforms=[RewardSum, RunningObservationNorm]"}));
  EXPECT_EQ(
      (WeightsOf(run)[{"policy", "transforms", "2", "observation", "count"}]
           .item<double>()),
      4096);
}

TEST(InitFrom, WeightsThatDoNotFitAreNamedUnlessAllowed) {
  Training source(Brief({"actors.count=0", "ppo.epochs=1"}));
  const TensorDict first = WeightsOf(source);
  const Words other =
      Brief({From(source.out()), "env.id=Acrobot-v1", "optimizer.lr=0",
             "actors.count=0", "eval.max_steps=5"});
  ExpectFailure(Training(other), 2,
                "policy/head/0/weight is [64, 4] there and [64, 6] here");
  Training partly(Joined(other, {"init_partial=true"}));
  const Key middle = {"policy", "parameters", "head", "1", "weight"};
  EXPECT_TRUE(WeightsOf(partly)[middle].equal(first[middle]));
  EXPECT_EQ(partly.Events("weight_not_loaded").size(), 4);

  ExpectFailure(
      Training({From(source.out()), "env.transforms=[RunningObservationNorm]"}),
      2, "transforms/1/observation/mean is missing there");
  ExpectFailure(Training({From(source.folder())}), 2,
                "is no run, checkpoint or export");
  ExpectFailure(Training({"freeze=policy/hed"}), 2,
                R"(did you mean "policy/head")");
  ExpectFailure(Training({"freeze=[policy, value]"}), 2,
                "leaves nothing to train");
}

TEST(InitFrom, AnotherAlgorithmStartsItsTargetNetworkFromThemToo) {
  Training source(Brief({"actors.count=0", "ppo.epochs=1"}));
  const TensorDict first = WeightsOf(source);
  Training run(
      {From(source.out()), "model.hidden=[64, 64]", "model.activation=relu",
       "replay.warmup_frames=1e6", "total_frames=1", "init_partial=true"},
      "cartpole_dqn");
  run.Summary();
  const TensorDict saved =
      Load(fs::directory_iterator(run.out() / "checkpoints")->path() /
           "learner")
          .value();
  EXPECT_TRUE((
      saved[{"algorithm", "target", "parameters", "head", "0", "weight"}].equal(
          first[{"policy", "parameters", "head", "0", "weight"}])));
  EXPECT_THAT(run.Stderr(),
              HasSubstr(R"(model.activation is "relu", and was "tanh")"));
}

TEST(InitFrom, RepeatsOnAnyActorsAndLearnersAndResumesWithoutItsSource) {
  Training source(Normalised({"model.trunk_hidden=[8]"}));
  const TensorDict first = WeightsOf(source);
  const Words job = Normalised({From(source.out()), "model.trunk_hidden=[8]",
                                "freeze=value/trunk", "learners.slices=2",
                                "decay_frames=2048", "resume=true"});
  Training calm(job);
  const TensorDict weights = WeightsOf(calm);
  for (const char* part : {"trunk", "head"}) {
    const Key key = {"policy", "parameters", part};
    EXPECT_EQ(AllEqual(weights.GetNested(key), first.GetNested(key)),
              part == std::string("trunk"));
  }
  Training half(
      Joined(job, {"total_frames=1024", "actors.count=1", "learners.count=2"}));
  half.Summary();
  fs::remove_all(source.out());
  Training rest(job, Setting{half.folder()});
  EXPECT_EQ(rest.Digest(), calm.Digest());
  EXPECT_EQ(rest.Summary().at("init_weights_sha256"),
            calm.Summary().at("init_weights_sha256"));

  EXPECT_EQ(
      Training(Joined(job, {From(calm.out())}), Setting{half.folder()}).Wait(),
      2);
  Training plain(Normalised({}));
  plain.Summary();
  Training late(Normalised({From(calm.out()), "resume=true"}),
                Setting{plain.folder()});
  EXPECT_EQ(late.Wait(), 2);
  EXPECT_THAT(late.Stderr(), HasSubstr("is for a new run"));
}

// Its actions were not normalised, which a new run's are by default.
TEST(InitFrom, APolicyOfTheFirstReleaseActsAsItDid) {
  const fs::path stored = Unpacked("1.0.0") / "impala";
  const fs::path config = WriteFile(NewFolder() / "copy.yaml",
                                    ReadFile(stored / "run/config.yaml"));
  for (const char* source : {"run", "policy"}) {
    Tandem run({"train", config, "out=run", From(stored / source),
                "optimizer.lr=0", "freeze=transforms",
                "model.normalize_actions="});
    ASSERT_EQ(run.Wait(), 0) << run.Stderr();
    const auto score = [](const fs::path& folder) {
      Tandem eval({"eval", folder / "run"});
      EXPECT_EQ(eval.Wait(), 0) << eval.Stderr();
      return eval.Stdout();
    };
    EXPECT_EQ(score(run.folder()), score(stored));
    EXPECT_THAT(ReadFile(run.folder() / "run/config.yaml"),
                HasSubstr("normalize_actions: false"));
  }
}

TEST(InitFrom, OneSharedPolicyStartsEachGroupOfAgents) {
  const Words job =
      Brief({"env.id=Spread-v0", "actors.count=0", "ppo.epochs=1"});
  Training shared(job);
  const TensorDict first =
      WeightsOf(shared).GetNested({"policy", "groups", "agent"});
  Training apart(Joined(
      job, {From(shared.out()), "agents.share=false", "optimizer.lr=0"}));
  EXPECT_TRUE(AllEqual(
      WeightsOf(apart).GetNested({"policy", "groups", "agent_2"}), first));
  ExpectFailure(Training(Joined(job, {From(apart.out())})), 2,
                "and none for agent");
}

}  // namespace
}  // namespace tandem::test

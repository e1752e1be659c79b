// Real processes are killed, frozen and added at random, and the weights are
// those of a calm run.
#include <algorithm>
#include <csignal>
#include <filesystem>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/base/rng.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {
namespace {

class Storm {
 public:
  Storm(const Words& job, uint64_t seed)
      : job_(Joined(
            Brief({"decay_frames=1e5", "resume=true", "eval.max_steps=20"}),
            job)),
        rng_(seed) {
    StartLearner("1e12");
  }

  void Run() {
    // Each kind three times, in a random order.
    std::vector<void (Storm::*)()> faults;
    for (int i = 0; i < 3; ++i) {
      faults.insert(faults.end(), {&Storm::AddActor, &Storm::KillActor,
                                   &Storm::FreezeActor, &Storm::KillLearner});
    }
    for (; !faults.empty() && !testing::Test::HasFailure(); faults.pop_back()) {
      std::swap(faults[rng_.Integer(0, std::ssize(faults) - 1)], faults.back());
      AwaitProgress();
      (this->*faults.back())();
    }
    AwaitProgress();
    EXPECT_FALSE(learner_->Events("resumed").empty());

    // How far it gets depends on the machine, so the end is only chosen now.
    EndLearner();
    const std::string total = std::to_string(Frames() + 2000);
    StartLearner(total);
    const std::string digest = learner_->Digest();
    EXPECT_EQ(
        digest,
        Training(Joined(job_, {"total_frames=" + total, "actors.count=0"}))
            .Digest());
  }

 private:
  void StartLearner(const std::string& total_frames) {
    earlier_joins_ =
        learner_ == nullptr ? 0 : learner_->Events("actor_joined").size();
    learner_ = std::make_unique<Training>(
        Joined(job_, {"total_frames=" + total_frames, "actors.count=1",
                      "actors.timeout_s=1.5", "checkpoint.every_frames=1500"}),
        Setting{.folder = folder_});
    learner_->AwaitEvent("actor_joined", earlier_joins_);
  }

  void EndLearner() {
    ASSERT_EQ(kill(learner_->pid(), SIGKILL), 0);
    ASSERT_EQ(learner_->Wait(), -SIGKILL) << learner_->Stderr();
  }

  int64_t Frames() const {
    const std::vector<nlohmann::json> metrics = learner_->Metrics();
    return metrics.empty() ? 0 : metrics.back().at("frames").get<int64_t>();
  }

  // Beyond the next checkpoint, and by a random number of updates more.
  void AwaitProgress() {
    const int64_t target = Frames() + 1800 + 256 * rng_.Integer(0, 6);
    ASSERT_TRUE(Eventually([&] { return Frames() >= target; }))
        << learner_->Stderr();
  }

  // One that is working for this learner.
  pid_t Victim() {
    std::vector<pid_t> pids;
    EXPECT_TRUE(Eventually([&] {
      const std::vector<nlohmann::json> joins =
          learner_->Events("actor_joined");
      for (const nlohmann::json& join :
           std::span(joins).subspan(earlier_joins_)) {
        if (IsRunning(join.at("pid"))) pids.push_back(join.at("pid"));
      }
      return !pids.empty();
    }));
    return pids.at(rng_.Integer(0, std::ssize(pids) - 1));
  }

  void AddActor() {
    const size_t joins = learner_->Events("actor_joined").size();
    remote_.emplace_back(Words{"actor", "--run-dir", learner_->out()});
    learner_->AwaitEvent("actor_joined", joins);
  }

  void KillActor() { kill(Victim(), SIGKILL); }

  // A remote one wakes up with stale work, and comes back.
  void FreezeActor() {
    const pid_t victim = Victim();
    const auto losses = [&] {
      return std::ranges::count_if(learner_->Events("actor_lost"),
                                   [&](const nlohmann::json& event) {
                                     return event.at("pid") == victim;
                                   });
    };
    const int64_t before = losses();
    if (kill(victim, SIGSTOP) != 0) return;
    EXPECT_TRUE(Eventually([&] { return losses() > before; }));
    if (std::ranges::count(remote_, victim, &Tandem::pid) > 0)
      kill(victim, SIGCONT);
  }

  void KillLearner() {
    EndLearner();
    StartLearner("1e12");
  }

  Words job_;
  Rng rng_;
  std::filesystem::path folder_ = NewFolder();
  std::unique_ptr<Training> learner_;
  size_t earlier_joins_ = 0;
  std::list<Tandem> remote_;
};

TEST(Chaos, ChangesNothingOnCartPole) { Storm({}, 0).Run(); }

TEST(Chaos, NorWithALag) { Storm({"schedule.lag=1"}, 1).Run(); }

TEST(Chaos, NorOnAnt) {
  if (Tandem({"check-env", "Ant-v5", "--steps", "2"}).Wait() == 2)
    GTEST_SKIP() << "this build has no MuJoCo";
  Storm({"env.id=Ant-v5", "env.transforms=[RunningObservationNorm]"}, 2).Run();
}

}  // namespace
}  // namespace tandem::test

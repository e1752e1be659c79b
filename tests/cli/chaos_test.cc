// Real processes are killed, frozen and added at random, and the weights are
// those of a calm run.
#include <algorithm>
#include <csignal>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <ranges>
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
    if (learner_ != nullptr) {
      earlier_joins_ = learner_->Events("actor_joined").size();
      earlier_losses_ = learner_->Events("actor_lost").size();
    }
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

  // Those that have joined this learner more often than it has lost them.
  std::vector<pid_t> Working() const {
    std::map<pid_t, int> balance;
    for (const nlohmann::json& event :
         learner_->Events("actor_joined") | std::views::drop(earlier_joins_)) {
      ++balance[event.at("pid")];
    }
    for (const nlohmann::json& event :
         learner_->Events("actor_lost") | std::views::drop(earlier_losses_)) {
      --balance[event.at("pid")];
    }
    std::vector<pid_t> pids;
    for (const auto& [pid, joins] : balance) {
      if (joins > 0) pids.push_back(pid);
    }
    return pids;
  }

  // Sends a signal to one of those, and waits until the learner has given it
  // up.
  pid_t Strike(int signal) {
    std::vector<pid_t> pids;
    EXPECT_TRUE(Eventually([&] { return !(pids = Working()).empty(); }));
    const pid_t victim = pids.at(rng_.Integer(0, std::ssize(pids) - 1));
    kill(victim, signal);
    EXPECT_TRUE(
        Eventually([&] { return std::ranges::count(Working(), victim) == 0; }));
    return victim;
  }

  void AddActor() {
    const size_t joins = learner_->Events("actor_joined").size();
    remote_.emplace_back(Words{"actor", "--run-dir", learner_->out()});
    learner_->AwaitEvent("actor_joined", joins);
  }

  void KillActor() { Strike(SIGKILL); }

  // A remote one wakes up with stale work, and comes back.
  void FreezeActor() {
    const pid_t victim = Strike(SIGSTOP);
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
  size_t earlier_losses_ = 0;
  std::list<Tandem> remote_;
};

TEST(Chaos, ChangesNothingOnCartPole) { Storm({}, 0).Run(); }

TEST(Chaos, NorWithALag) { Storm({"schedule.lag=1"}, 1).Run(); }

TEST(Chaos, NorOnAnt) {
  Storm({"env.id=Ant-v5", "env.transforms=[RunningObservationNorm]"}, 2).Run();
}

}  // namespace
}  // namespace tandem::test

#include "tandem/envs/check_env.h"

#include <ATen/ops/zeros.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/envs/env.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"

namespace tandem {
namespace {

// Counts steps and ends after the third. From the second on it has one fault,
// if any.
class Broken final : public Env {
 public:
  explicit Broken(std::string fault)
      : Env(Batched(
            {.observation = Bounded(0, 9, {1}), .action = Categorical(2)}, 2)),
        fault_(std::move(fault)) {}

  std::optional<EnvSnapshot> Save() const override {
    const at::Tensor saved =
        fault_ == "shared snapshot" ? steps_ : steps_.clone();
    return EnvSnapshot{
        .state = TensorDict().Set(
            "steps", fault_ == "short snapshot" ? saved.mul(0) : saved)};
  }

  void Load(const EnvSnapshot& snapshot) override {
    steps_ = snapshot.state["steps"].clone();
  }

 private:
  internal::BoundEnv DoBind(const TensorDict& steps,
                            const std::vector<Key>& carried) override {
    internal::BoundEnv bound =
        internal::BindStepAndReset(*this, steps, carried);
    if (fault_ != "flags") return bound;
    bound.step = [step = bound.step, done = steps[{"next", "done"}]](
                     int64_t t, const Context& context) {
      step(t, context);
      done[t].zero_();
    };
    return bound;
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& /*context*/) override {
    steps_.masked_fill_(mask.unsqueeze(1), 0);
    if (fault_ == "unmasked") steps_.zero_();
    if (fault_ == "reset" && !mask.all().item<bool>())
      observation["observation"].fill_(-1);
  }

  void DoStep(const TensorDict& /*input*/, TensorDict& next,
              const Context& /*context*/) override {
    next["observation"].copy_(steps_.add_(1));
    next.Set("terminated", steps_.ge(3));
    if (++calls_ < 2) return;
    const at::Tensor seen = next["observation"];
    if (fault_ == "missing") next.Erase("reward");
    if (fault_ == "extra") next.Set("extra", seen);
    if (fault_ == "shape") next.Set("observation", seen.flatten());
    if (fault_ == "dtype") next.Set("observation", seen.to(at::kDouble));
    if (fault_ == "device") {
      next = TensorDict({2}).Update(next).Set("observation",
                                              seen.to(test::TestDevice(0)));
    }
    if (fault_ == "domain") seen.add_(20);
    if (fault_ == "nan") next["reward"].div_(0.0);
    if (fault_ == "alias") std::exchange(kept_, next["reward"]).add_(1);
    if (fault_ == "unseeded") next["reward"].uniform_();
    if (fault_ == "leftover") next["reward"].fill_(calls_);
  }

  std::string fault_;
  int calls_ = 0;
  at::Tensor steps_ = at::zeros({2, 1});
  at::Tensor kept_ = at::zeros({});
};

CheckEnvReport Check(const char* fault) {
  return CheckEnvSpecs([&] { return std::make_unique<Broken>(fault); },
                       {.steps = 18});
}

TEST(CheckEnvSpecs, PassesASoundEnvironment) {
  const CheckEnvReport report = Check("");
  EXPECT_EQ(report.episodes_ended, 12);
  EXPECT_TRUE(report.has_snapshots);
}

TEST(CheckEnvSpecs, NamesEachKindOfFault) {
  const std::map<std::string, std::string> complaints = {
      {"missing",
       R"(at step 1 in a collector: the environment's step does not match its specs)"},
      {"extra", R"("extra" is not expected)"},
      {"shape", R"("observation" is float32 [2], not float32 [2, 1])"},
      {"dtype", R"("observation" is float64)"},
      {"device", R"("observation" is on test:0, not on cpu)"},
      {"domain", R"("observation" has values from 22 to 22, outside its spec)"},
      {"nan", R"("reward" has NaN)"},
      {"flags",
       R"("done" must be true just where "terminated" or "truncated" is)"},
      {"reset", R"(at step 6: "observation" has values from -1)"},
      {"unmasked", R"("observation" has changed in a row that was not reset)"},
      {"alias", R"("next/reward" of an earlier step has changed)"},
      {"unseeded", R"("next/reward" differs for the same seed)"},
      {"leftover", R"("next/reward" differs for the same seed)"},
      {"short snapshot", "differs in a new instance that loaded a snapshot"},
      {"shared snapshot", "differs in a new instance that loaded a snapshot"}};
  for (const auto& [fault, complaint] : complaints)
    EXPECT_ERROR(complaint, Check(fault.c_str())) << fault;
}

}  // namespace
}  // namespace tandem

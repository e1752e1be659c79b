#include "tandem/envs/check_env.h"

#include <ATen/ops/arange.h>

#include <array>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/status.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/core/info_log.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem {
namespace {

// So often, half of the rows are reset whether or not their episodes have
// ended.
constexpr int64_t kStepsBetweenResets = 7;

void CheckMembers(const Composite& specs, const TensorDict& data) {
  for (const auto& [key, spec] : specs.Leaves()) {
    const at::Tensor value = data.Get(key);
    TORCH_CHECK(!value.isnan().any().item<bool>(), key, " has NaN");
    TORCH_CHECK(internal::IsOn(value.device(), spec.device()), key, " is on ",
                value.device(), ", but its spec is on ", spec.device());
    TORCH_CHECK(spec.Contains(value), key, " has values from ",
                value.min().item(), " to ", value.max().item(),
                ", outside its spec ", spec);
  }
}

// Of one step's "next".
void CheckNext(const EnvSpecs& specs, const TensorDict& next) {
  for (const Composite& part : std::initializer_list<Composite>{
           specs.observation, specs.reward, specs.done}) {
    CheckMembers(part, next);
  }
  for (const internal::FlagKeys& flags : internal::FlagLevels(specs.done)) {
    const at::Tensor either = next.Get(flags.terminated)
                                  .cpu()
                                  .logical_or(next.Get(flags.truncated).cpu());
    TORCH_CHECK(next.Get(flags.done).cpu().equal(either), flags.done,
                " must be true just where ", flags.terminated, " or ",
                flags.truncated, " is");
  }
}

std::optional<Key> FirstDifference(const TensorDict& a, const TensorDict& b) {
  for (const auto& [key, value] : a.Leaves()) {
    if (!value.equal(b.Get(key))) return key;
  }
  return std::nullopt;
}

// Runs `check`, and says where its error arose.
template <typename Check>
void During(const std::string& place, Check check) {
  try {
    check();
  } catch (const ArgError&) {
    throw;
  } catch (...) {
    TORCH_CHECK(false, place, ": ",
                internal::StatusOfCurrentException().message());
  }
}

// Steps an environment by its public methods, and checks each result.
class CheckedStepper {
 public:
  CheckedStepper(Env& env, const Rng& rng) : env_(env), rng_(rng) {}

  void Start() {
    During("at the first reset", [&] {
      Rng rng = rng_.Fork(0);
      current_ = env_.Reset({.rng = &rng});
      CheckMembers(env_.specs().observation, current_);
    });
  }

  // Goes on where another was, once the environment has its snapshot.
  void Resume(const CheckedStepper& other) {
    current_ = other.current_.Clone();
  }

  // Gives both the same actions for the rows that were left alone, whose next
  // step must then be the same.
  void CheckResetSpares(CheckedStepper& other) {
    During("after a partial reset", [&] {
      const at::Tensor reset = at::arange(env_.batch()).remainder(2).eq(1);
      std::array<Rng, 4> rngs = {Rng(0), Rng(1), Rng(2), Rng(2)};
      const TensorDict whole =
          other.env_.RandomAction(other.current_, {.rng = rngs.data()});
      TensorDict part = env_.RandomAction(
          env_.Reset(reset, current_, {.rng = &rngs[1]}), {.rng = &rngs[1]});
      for (const Key& key : internal::KeysOf({env_.specs().action})) {
        part.Set(key,
                 internal::WhereRows(reset, part.Get(key), whole.Get(key)));
      }
      const TensorDict expected =
          other.env_.Step(whole, {.rng = &rngs[2]}).GetNested("next");
      const TensorDict found =
          env_.Step(part, {.rng = &rngs[3]}).GetNested("next");
      for (const auto& [key, value] : expected.Leaves()) {
        TORCH_CHECK(
            internal::WhereRows(reset, value, found.Get(key)).equal(value), key,
            " has changed in a row that was not reset; DoReset must obey its "
            "mask");
      }
    });
  }

  // Returns a copy of the step.
  TensorDict Step(int64_t t) {
    TensorDict copy;
    During(absl::StrCat("at step ", t), [&] {
      Rng rng = rng_.Fork(t + 1);
      const Context context = {.rng = &rng};
      const TensorDict step = env_.Step(
          env_.RandomAction(current_.ShallowCopy(), context), context);
      copy = step.Clone();
      CheckNext(env_.specs(), step.GetNested("next"));
      current_ = env_.Advance(step, context);
      if ((t + 1) % kStepsBetweenResets == 0) {
        current_ =
            env_.Reset(at::arange(env_.batch()).add(t).remainder(2).eq(0),
                       current_, context);
      }
      CheckMembers(env_.specs().observation, current_);

      handed_out_.emplace_back(step, copy);
      for (const auto& [live, then] : handed_out_) {
        if (const std::optional<Key> key = FirstDifference(then, live)) {
          TORCH_CHECK(false, *key,
                      " of an earlier step has changed; the environment must "
                      "not keep a tensor that it has handed out");
        }
      }
      if (handed_out_.size() > 2) handed_out_.erase(handed_out_.begin());
    });
    return copy;
  }

 private:
  Env& env_;
  Rng rng_;
  TensorDict current_;
  std::vector<std::pair<TensorDict, TensorDict>> handed_out_;
};

void CheckSame(const TensorDict& a, const TensorDict& b, int64_t t,
               const char* fault) {
  if (const std::optional<Key> key = FirstDifference(a, b))
    TORCH_CHECK(false, "at step ", t, ": ", *key, " ", fault);
}

// A collector may take a faster way through the environment, and leaves
// episodes to end by themselves.
int64_t CheckCollector(Env& env, const CheckEnvOptions& options) {
  Collector collector(env, nullptr, {.steps = 1});
  int64_t ended = 0;
  for (int64_t t = 0; t < options.steps; ++t) {
    During(absl::StrCat("at step ", t, " in a collector"), [&] {
      const TensorDict step =
          Squeeze(collector.Collect(Rng(options.seed).Fork(t)), 1);
      CheckMembers(env.specs().observation, step);
      CheckNext(env.specs(), step.GetNested("next"));
      ended += step.Get({"next", "done"}).sum().item<int64_t>();
    });
  }
  return ended;
}

// As after a lost life. A used instance then rightly differs from a new one.
bool PlaysOnAtReset(Env& env) {
  internal::InfoLog info;
  Rng rng(0);
  // The second shows it even if all rows have just ended their games.
  for (int i = 0; i < 2; ++i) {
    const Context context = {.rng = &rng, .info = &info};
    env.Step(env.RandomAction(env.Reset(context), context), context);
  }
  bool plays_on = false;
  internal::InfoLog::ForEach(info.bytes(), [&](const auto& entry) {
    plays_on = plays_on || entry.name == internal::InfoLog::kGameGoesOn;
  });
  return plays_on;
}

}  // namespace

CheckEnvReport CheckEnvSpecs(const std::function<std::unique_ptr<Env>()>& make,
                             const CheckEnvOptions& options) {
  TORCH_CHECK(options.steps > 1, "a check needs at least two steps, not ",
              options.steps);
  const std::unique_ptr<Env> env = make();
  std::unique_ptr<Env> twin = make();
  TORCH_CHECK(env->specs() == twin->specs(),
              "two instances of the environment have different specs");
  // This also makes one instance a used one.
  CheckEnvReport report = {.episodes_ended = CheckCollector(*twin, options)};

  During("in restarting a used instance", [&] {
    if (PlaysOnAtReset(*twin)) twin = make();
  });

  const Rng rng(options.seed);
  CheckedStepper player(*env, rng);
  CheckedStepper second(*twin, rng);
  player.Start();
  second.Start();
  std::unique_ptr<Env> fresh;
  std::optional<CheckedStepper> resumed;
  for (int64_t t = 0; t < options.steps; ++t) {
    // A snapshot may build on the one before.
    if (t == options.steps / 4) env->Save();
    const std::optional<EnvSnapshot> snapshot =
        t == options.steps / 2 ? env->Save() : std::nullopt;
    if (snapshot) {
      fresh = make();
      resumed.emplace(*fresh, rng).Resume(player);
    }
    const TensorDict step = player.Step(t);
    // Only now, so that a snapshot that shares the live state shows.
    if (snapshot) {
      During("in loading a snapshot", [&] {
        report.snapshot_failure =
            internal::TryLoading([&] { fresh->Load(*snapshot); });
      });
      report.has_snapshots = report.snapshot_failure.empty();
      if (!report.has_snapshots) resumed.reset();
    }
    CheckSame(step, second.Step(t), t,
              "differs for the same seed; take all randomness from the Rng "
              "that is given, and let a reset clear all state");
    if (resumed) {
      CheckSame(step, resumed->Step(t), t,
                "differs in a new instance that loaded a snapshot; Save must "
                "copy all state");
    }
  }

  if (!options.independent_rows) return report;
  // One step into an episode, where a restart shows.
  for (CheckedStepper* each : {&player, &second}) {
    each->Start();
    each->Step(0);
  }
  player.CheckResetSpares(second);
  return report;
}

}  // namespace tandem

#include "tandem/trainers/sweep/sweep.h"

#include <algorithm>
#include <chrono>
#include <list>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/checksum.h"
#include "tandem/base/control_group.h"
#include "tandem/base/memory.h"
#include "tandem/base/process/stop_signal.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/file_names.h"
#include "tandem/trainers/records/evaluation_text.h"
#include "tandem/trainers/records/run_folder.h"
#include "tandem/trainers/records/text_files.h"
#include "tandem/trainers/sweep/comparison_page.h"
#include "tandem/trainers/sweep/machine_share.h"
#include "tandem/trainers/sweep/sweep_file.h"
#include "tandem/trainers/sweep/sweep_process.h"

namespace tandem::internal {
namespace {

class Sweep {
 public:
  // Refuses what is wrong with any run's overrides before it writes anything.
  explicit Sweep(const SweepOptions& options)
      : options_(options), progress_(options.screen, 1, /*quiet_s=*/60) {
    if (options.varied.empty()) throw ArgError("a sweep needs a key to vary");
    for (SweepValues& choice : ChoicesOf(options.varied, options.samples)) {
      SweepRun& run = runs_.emplace_back();
      run.name = NameOfChoice(choice);
      run.values = std::move(choice);
      run.config = ConfigOf(run);
      std::vector<Args::Entry> entries = run.config.Given();
      std::erase_if(entries, [](const Args::Entry& entry) {
        return entry.name == "out";
      });
      std::ranges::sort(entries, {}, &Args::Entry::name);
      run.config_crc32c = Crc32c(ToYaml(entries));
    }
    KeepFinishedRuns(options.out, runs_);
  }

  absl::StatusOr<SweepResult> Run() {
    std::filesystem::create_directories(options_.out);
    progress_.Say(absl::StrCat(
        "a sweep of ", runs_.size(), " runs in ", options_.out.string(),
        Count(State::kFinished) > 0
            ? absl::StrCat(", of which ", Count(State::kFinished),
                           " have finished")
            : ""));
    WriteSweepFile(options_.out, runs_);
    bool stopping = false;
    for (auto next = runs_.begin();
         !running_.empty() || (next != runs_.end() && !stopping);) {
      bool changed = Reap(stopping);
      if (ReceivedSignal() != 0 && !std::exchange(stopping, true)) {
        for (Running& one : running_) one.process->Stop();
      }
      for (; !stopping && next != runs_.end() &&
             (next->state == State::kFinished || Start(*next));
           ++next)
        changed = true;
      if (changed) WriteSweepFile(options_.out, runs_);
      RefreshPage();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    const Ranking ranking = WritePage(/*is_live=*/false);
    if (stopping) {
      return absl::CancelledError(
          "interrupted; the same command goes on with the sweep");
    }
    if (!ranking.settings.empty() &&
        ranking.settings.front().scores.count > 0) {
      const Ranking::Setting& best = ranking.settings.front();
      progress_.Say(absl::StrCat(
          "the best ", ranking.metric, " is ", WithInterval(best.scores),
          ranking.keys.empty() ? "" : ", with ", LabelOf(ranking, best),
          "; see ", (options_.out / kReportFile).string()));
    }
    return SweepResult{std::ssize(runs_), Count(State::kFailed)};
  }

 private:
  using State = SweepRun::State;

  struct Running {
    SweepRun* run;
    MachineShare share;
    std::unique_ptr<SweepProcess> process;
  };

  int64_t Count(State state) const {
    return std::ranges::count(runs_, state, &SweepRun::state);
  }

  Args ConfigOf(const SweepRun& run) const {
    std::vector<std::string> overrides;
    overrides.reserve(run.values.size());
    for (const auto& [key, value] : run.values)
      overrides.push_back(absl::StrCat(key, "=", value));
    Args config = options_.config_with(overrides);
    config.Set({.name = "out",
                .items = {std::filesystem::absolute(options_.out / run.name)}});
    config.Set({.name = "resume", .items = {"true"}});
    return config;
  }

  // Returns false if there is no room for it yet.
  bool Start(SweepRun& run) {
    if (!next_share_) {
      next_share_ =
          options_.jobs > 0
              ? MachineShare{.memory = 1.0 / options_.jobs}
              : MachineShare::Of(run.config, UsableCores(), PhysicalMemory());
    }
    const MachineShare own = *next_share_;
    MachineShare used;
    for (const Running& one : running_)
      used = {used.cores + one.share.cores, used.memory + one.share.memory};
    // The last few share the cores with those before them, or most would idle
    // at the end.
    const double rest = own.cores * static_cast<double>(Count(State::kWaiting));
    constexpr double kRounding = 1e-9;
    if (used.memory + own.memory > 1 + kRounding ||
        (used.cores + own.cores > 1 + kRounding &&
         used.cores + rest > 1.5 + kRounding))
      return false;
    running_.emplace_back(&run, own,
                          std::make_unique<SweepProcess>(
                              run.config, options_.out / (run.name + ".log")));
    next_share_.reset();
    run.state = State::kRunning;
    progress_.Doing(
        absl::StrCat("training, with ", running_.size(), " runs under way"));
    return true;
  }

  // Returns whether any has ended.
  bool Reap(bool stopping) {
    return running_.remove_if([&](Running& one) {
      const std::optional<std::string> error = one.process->Poll();
      if (!error) return false;
      SweepRun& run = *one.run;
      // A terminal's Ctrl-C reaches the runs too.
      if (!error->empty() && (stopping || ReceivedSignal() != 0)) {
        run.state = State::kWaiting;
        return true;
      }
      run.state = error->empty() ? State::kFinished : State::kFailed;
      run.error = *error;
      nlohmann::json summary =
          error->empty() ? ReadJsonObject(SummaryOfRun(options_.out / run.name))
                         : nlohmann::json::object();
      const nlohmann::json score = summary["eval_return_mean"];
      progress_.Say(
          absl::StrCat("[", Count(State::kFinished) + Count(State::kFailed),
                       "/", runs_.size(), "] ", run.name, ": ",
                       score.is_number() ? "evaluation return " + Rounded(score)
                                         : "failed: " + *error));
      for (const nlohmann::json& warning : summary["warnings"])
        progress_.Say("  " + warning.get<std::string>());
      return true;
    }) > 0;
  }

  // It reads all runs' metrics, and is to take a fiftieth of a core at most.
  void RefreshPage() {
    if (!refresh_.Passed()) return;
    const Stopwatch watch;
    WritePage(/*is_live=*/true);
    refresh_ = Deadline(std::max(10.0, 50 * watch.Seconds()));
  }

  Ranking WritePage(bool is_live) const {
    std::vector<ComparedRun> compared;
    for (const SweepRun& run : runs_) {
      const std::filesystem::path folder = options_.out / run.name;
      // The config of one that is starting may be half written, and this file
      // comes next.
      if (!run.error.empty() || std::filesystem::exists(MetricsOfRun(folder)))
        compared.push_back({folder, run.error});
    }
    std::vector<std::string> keys;
    for (const auto& [key, value] : runs_.front().values) keys.push_back(key);
    Ranking ranking = Ranking::Of(compared, keys);
    OrThrow(WriteComparison(ranking, options_.out / kReportFile, is_live));
    return ranking;
  }

  const SweepOptions& options_;
  Progress progress_;
  std::vector<SweepRun> runs_;
  std::list<Running> running_;
  // Of the run that is waiting for room.
  std::optional<MachineShare> next_share_;
  Deadline refresh_{5};
};

}  // namespace

absl::StatusOr<SweepResult> RunSweep(const SweepOptions& options) {
  return Catching([&] { return Sweep(options).Run(); });
}

}  // namespace tandem::internal

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "tandem/base/deadline.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/group.h"
#include "tandem/distributed/device/switches.h"
#include "tandem/distributed/distributed_collector.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/envs/core/acting_weights.h"
#include "tandem/envs/transforms/renormalizer.h"
#include "tandem/modules/weights.h"
#include "tandem/python/extension/bindings.h"
#include "tandem/python/extension/host_settings.h"
#include "tandem/python/extension/models.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/learners.h"
#include "tandem/trainers/records/run_log.h"
#include "tandem/trainers/run/train.h"

namespace tandem::internal::python {
namespace {

// A DistributedCollector from a config, which also keeps the transforms'
// statistics.
class ConfiguredCollector {
 public:
  explicit ConfiguredCollector(const Args& config)
      : config_(config), settings_(ReadSettings(config)) {
    if (settings_.learners.size > 1 && !settings_.launched) {
      config.Refuse("learners.count",
                    "must be 1 for a loop of your own, unless a launcher such "
                    "as torchrun starts it");
    }
    for (const auto& [name, is_given] :
         {std::pair("init_from", !settings_.start.from.empty()),
          {"freeze", !settings_.start.frozen.empty()},
          {"curriculum", !settings_.curriculum.empty()}}) {
      if (is_given) {
        config.Refuse(name,
                      "is for tandem.train, and not for a loop of your own");
      }
    }
    description_ = EnvDescription::Of(settings_.job);
    const ShardEnv sample = MakeShardEnv(settings_.job, &description_);
    specs_ = sample.env->specs();
    transforms_ = sample.transforms;
  }

  EnvSpecs specs() const { return specs_; }
  int64_t total_frames() const { return settings_.total_frames; }
  int64_t frames_per_round() const {
    return settings_.job.shards * settings_.job.envs_per_shard *
           settings_.job.unroll_length;
  }
  std::string address() const { return Opened().address(); }

  nb::object NewModel() const {
    return ToPair(
        MakeJobModel(settings_.job, specs_, settings_.learners.device));
  }

  // The config's model may have changed since the constructor.
  void Open(const std::vector<std::vector<std::string>>& rollout_keys) {
    SetSwitches(settings_.switches);
    settings_.job = ReadJob(config_, settings_.job.model_id);
    for (const std::vector<std::string>& names : rollout_keys)
      settings_.job.rollout_keys.emplace_back(names);
    if (!rollout_keys.empty()) {
      std::ranges::copy(KeysOfStatistics(*transforms_),
                        std::back_inserter(settings_.job.rollout_keys));
    }
    group_ = settings_.launched ? OrThrow(Group::Join(settings_.learners))
                                : std::make_unique<Group>();
    ActorOptions actors = settings_.actors;
    actors.cancelled = [this] { return HasSignal() || closed_; };
    actors.on_event = [this](const Event& event) {
      const std::scoped_lock lock(mutex_);
      events_.push_back(event);
    };
    collector_ = OrThrow(
        DistributedCollector::Create(settings_.job, actors,
                                     {.device = settings_.learners.device,
                                      .group = group_.get(),
                                      .description = &description_}));
    config_.CheckAllRead();
  }

  // None once it has been closed.
  nb::object Next(const ModuleHandle& policy) {
    std::thread::id none;
    TORCH_CHECK(
        collecting_.compare_exchange_strong(none, std::this_thread::get_id()),
        "the collector is busy with another rollout");
    const absl::Cleanup done = [this] { collecting_ = std::thread::id(); };
    absl::StatusOr<TensorDict> rollout;
    if (!closed_) {
      const nb::gil_scoped_release unlocked;
      rollout = Collect(*policy.module);
      if (closed_) Release();
    }
    if (interruption_) std::rethrow_exception(std::exchange(interruption_, {}));
    if (closed_) return nb::none();
    OrThrow(rollout.status());
    return nb::make_tuple(ToDict(*rollout), rollout->batch_size().vec());
  }

  nb::list TakeEvents() {
    std::unique_lock lock(mutex_);
    const std::vector<Event> events = std::exchange(events_, {});
    lock.unlock();
    nb::list lines;
    for (const Event& event : events) lines.append(ToText(LineOf(event)));
    return lines;
  }

  // With the shards of all learners, so that any number of them can load it.
  nb::dict Save() const {
    TensorDict state =
        TensorDict().Set("transforms", transforms_->Statistics().Clone());
    for (size_t rank = 0;
         const TensorDict& own :
         OrThrow(HostGroupOf(*group_).AllGather(OrThrow(Opened().Save()))))
      state.Set({"learners", std::to_string(rank++)}, own.Clone());
    return ToDict(state);
  }

  void Load(nb::handle given) {
    const TensorDict state = FromDict(given, {});
    std::vector<TensorDict> parts;
    while (state.Contains({"learners", std::to_string(parts.size())})) {
      parts.push_back(
          state.GetNested({"learners", std::to_string(parts.size())}));
    }
    OrThrow(Opened().Load(parts));
    Restore(transforms_->Statistics(), state.GetNested("transforms"),
            "the state is of other transforms");
  }

  // A rollout under way is given up. It may be this thread's, if a signal's
  // handler calls this.
  void Close() {
    closed_ = true;
    if (collecting_.load() == std::this_thread::get_id()) return;
    const Deadline deadline(settings_.actors.step_timeout_s);
    while (collecting_.load() != std::thread::id()) {
      if (deadline.Passed()) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    Release();
  }

 private:
  DistributedCollector& Opened() const {
    TORCH_CHECK(collector_ != nullptr, "the collector is closed");
    return *collector_;
  }

  void Release() {
    if (std::exchange(collector_, nullptr) != nullptr)
      group_->Leave().IgnoreError();
  }

  absl::StatusOr<TensorDict> Collect(const TensorDictModule& policy) {
    const HostSettings host;
    SetSwitches(settings_.switches);
    TANDEM_RETURN_IF_ERROR(
        Opened().Publish(ActingWeights(Weights(policy), *transforms_)));
    TANDEM_ASSIGN_OR_RETURN(TensorDict rollout, Opened().Next());
    LearnStatistics(rollout);
    return rollout;
  }

  void LearnStatistics(const TensorDict& rollout) const {
    transforms_->Learn(rollout, [this](const at::Tensor& own) {
      at::Tensor sum = own.clone();
      Learners(*group_).Sum(sum);
      return sum;
    });
  }

  // Runs Python's handlers, but seldom, since another thread may have the lock.
  bool HasSignal() {
    if (!next_look_.Passed()) return false;
    next_look_ = Deadline(0.05);
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0)
      interruption_ = std::make_exception_ptr(nb::python_error());
    return interruption_ != nullptr;
  }

  Args config_;
  Settings settings_;
  EnvDescription description_;
  EnvSpecs specs_;
  TransformPtr transforms_;
  std::atomic<std::thread::id> collecting_;
  std::atomic<bool> closed_ = false;
  Deadline next_look_{0};
  std::exception_ptr interruption_;
  std::mutex mutex_;
  std::vector<Event> events_;  // Guarded by mutex_.
  std::unique_ptr<Group> group_;
  std::unique_ptr<DistributedCollector> collector_;
};

}  // namespace

void BindCollector(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release, HostSettings> as_guest;
  nb::class_<ConfiguredCollector>(module, "Collector")
      .def(nb::init<const Args&>(), as_guest)
      .def("specs", &ConfiguredCollector::specs)
      .def("total_frames", &ConfiguredCollector::total_frames)
      .def("frames_per_round", &ConfiguredCollector::frames_per_round)
      .def("address", &ConfiguredCollector::address)
      .def("new_model", &ConfiguredCollector::NewModel,
           nb::call_guard<HostSettings>())
      .def("open", &ConfiguredCollector::Open, as_guest)
      .def("next", &ConfiguredCollector::Next)
      .def("take_events", &ConfiguredCollector::TakeEvents)
      .def("save", &ConfiguredCollector::Save)
      .def("load", &ConfiguredCollector::Load)
      .def("close", &ConfiguredCollector::Close,
           nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace tandem::internal::python

#include "tandem/trainers/replica/training_state.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/status.h"
#include "tandem/distributed/collective/texts.h"
#include "tandem/distributed/learner/index_range.h"
#include "tandem/distributed/wire/identity.h"
#include "tandem/tensordict/core/restore.h"

namespace tandem::internal {

TrainingState::TrainingState(const Args& config, const Settings& settings,
                             const EnvDescription& env, int64_t decay_frames,
                             Group& group)
    : settings_(settings),
      group_(group),
      slices_(std::make_shared<Slices>(group, settings.slices,
                                       settings.learners.device)),
      replicas_(slices_->own_count()) {
  slices_->Run([&](int own) {
    replicas_[own] = Replica::Make(config, settings, env, decay_frames,
                                   Learners(slices_, own));
  });
  std::set<const void*> firsts;
  for (const auto& [key, leaf] : replica().AllWeights().Leaves())
    firsts.insert(leaf.const_data_ptr());
  firsts.erase(nullptr);
  for (const auto& [key, leaf] : replicas_.back()->AllWeights().Leaves()) {
    if (replicas_.size() == 1 || !firsts.contains(leaf.const_data_ptr()))
      continue;
    config.Refuse("learners.slices",
                  c10::str("needs a new model for each slice, but the model's "
                           "factory gives the same ",
                           key, " each time"));
  }
}

std::vector<ReplayBuffer*> TrainingState::replays() const {
  std::vector<ReplayBuffer*> all;
  for (const std::unique_ptr<Replica>& each : replicas_)
    std::ranges::copy(each->replays(), std::back_inserter(all));
  return all;
}

bool TrainingState::Align() {
  TakeFirstSlices(&Replica::AllWeights);
  const std::vector<std::string> all = OrThrow(AllGatherTexts(
      group_,
      absl::StrCat(ThisPlatform(settings_.learners.device),
                   BuildFor(settings_.job), " ", settings_.learner_threads)));
  round_alike_ = std::ranges::count(all, all.front()) == group_.size();
  return round_alike_;
}

Metrics TrainingState::Update(const Round& round, const Download& on_host,
                              int64_t update) {
  Metrics metrics;
  slices_->Run([&](int own) {
    Metrics given = replicas_[own]->Update(
        {RowsOfSlice(round.rollout, own), round.frames_before, round.frames},
        [&] {
          return RowsOfSlice(
              on_host.Finish().Select(replica().host_keys(), /*strict=*/false),
              own);
        },
        update);
    if (own == 0) metrics = std::move(given);
  });
  // A batch norm has seen only its own slice's data.
  TakeFirstSlices(round_alike_ ? &Replica::Buffers : &Replica::AllWeights);
  return metrics;
}

void TrainingState::Load(const TensorDict& state) {
  // An algorithm may keep the tensors that it is given.
  slices_->Run([&](int own) {
    replicas_[own]->Load(replicas_.size() == 1 ? state : state.Clone());
  });
}

TensorDict TrainingState::RowsOfSlice(const TensorDict& rollout,
                                      int own) const {
  if (replicas_.size() == 1) return rollout;
  const Job& job = settings_.job;
  const auto shards_of = [&](int index) {
    return ShardsOfRank(group_.rank() * std::ssize(replicas_) + index,
                        group_.size() * std::ssize(replicas_), job.shards);
  };
  const int64_t first =
      (shards_of(own).first - shards_of(0).first) * job.envs_per_shard;
  const int64_t rows = shards_of(own).count * job.envs_per_shard;
  return rollout.Apply(
      [&](const at::Tensor& leaf) {
        return leaf.narrow(0, first, rows).clone();
      },
      {rows, job.unroll_length});
}

void TrainingState::TakeFirstSlices(TensorDict (Replica::*tensors)() const) {
  if (group_.size() == 1 && replicas_.size() == 1) return;
  TensorDict first = (replica().*tensors)();
  if (first.Leaves().empty()) return;
  if (group_.size() > 1) first = OrThrow(group_.Broadcast(first));
  for (size_t own = group_.rank() == 0 ? 1 : 0; own < replicas_.size(); ++own) {
    Restore((*replicas_[own].*tensors)(), first,
            "the learners have different models");
  }
}

}  // namespace tandem::internal

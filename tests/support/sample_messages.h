#ifndef TANDEM_TESTS_SUPPORT_SAMPLE_MESSAGES_H_
#define TANDEM_TESTS_SUPPORT_SAMPLE_MESSAGES_H_

#include <cstdint>
#include <vector>

#include "tandem/distributed/wire/messages.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::test {

inline TensorDict SomeData() {
  return {{{"a", Counting({2, 3})},
           {{"next", "done"}, Bools({1, 0})},
           {"none", Counting({2, 0})}},
          {2}};
}

inline internal::JobMessage SomeJob() {
  internal::JobMessage message = {
      .job = {.seed = ~uint64_t{0},
              .env_id = "Pendulum-v1",
              .env_args = {{"g", "9.81"}},
              .model_id = "mine",
              .shards = 3,
              .envs_per_shard = 5,
              .unroll_length = 7,
              .mode = ScheduleMode::kAsync,
              .lag = 2,
              .max_lag = 6,
              .actor_threads = 4,
              .rollout_keys = {"a", {"next", "done"}},
              .agents = {{"critic", "state"}}},
      .switches = {.kernels = false,
                   .capture = false,
                   .precision = internal::Precision::kTf32,
                   .deterministic = true},
      .timeout_s = 1.5,
      .start_timeout_s = 2.5,
      .step_timeout_s = 3.5,
      .epoch = "third",
      .others = {"node:1"}};
  message.job.model_args.SetIntegers("hidden", {8, 9});
  return message;
}

inline std::vector<internal::Message> OneOfEach() {
  return {internal::HelloMessage{
              .pid = 12, .host = "node", .id = "me", .private_token = "secret"},
          SomeJob(),
          internal::ReadyMessage{.build = 7,
                                 .platform = "some CPU",
                                 .device = "cuda:1",
                                 .uuid = "0a",
                                 .general = {{"a part", "why"}},
                                 .processes = 8},
          internal::WeightsMessage{4, SomeData(), {"3", "5"}},
          internal::CollectMessage{
              .shard = 1, .unroll = 2, .place = true, .snapshot = SomeData()},
          internal::StartedMessage{3},
          internal::UnrollMessage{.shard = 1,
                                  .unroll = 2,
                                  .data = SomeData(),
                                  .snapshot = SomeData(),
                                  .notes = internal::UnrollNotes(),
                                  .chunks = SomeData()},
          internal::FailureMessage{.shard = 4, .reason = "broke", .lost = true},
          internal::ReleaseMessage{5},
          internal::GoodbyeMessage{.error = "why", .come_back = true},
          internal::GroupMessage{
              .rank = 1, .size = 2, .store = "node:2", .interface = "eth0"},
          internal::FetchMessage{6},
          internal::DescriptionMessage{7, "specs"},
          internal::EvaluateMessage{8, 9, true, {{"length", "3"}}, SomeData()},
          internal::EvaluationMessage{"", {{7, 1.5, 2.5}, 3, {{"lives", 4}}}},
          internal::OpponentMessage{"5", SomeData()}};
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_SAMPLE_MESSAGES_H_

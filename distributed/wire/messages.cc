#include "tandem/distributed/wire/messages.h"

#include <concepts>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/args_bytes.h"
#include "tandem/base/status.h"
#include "tandem/distributed/wire/parcel.h"

namespace tandem::internal {
namespace {

template <typename T, typename Wanted>
concept Is = std::same_as<std::remove_const_t<T>, Wanted>;

// Each type's fields, in wire order, for both writing and reading.
void Fields(auto& visit, Is<Job> auto& job) {
  visit(job.seed, job.env_id, job.env_args, job.env_transforms, job.env_device,
        job.env_workers, job.env_worker_kind, job.env_worker_timeout_s,
        job.model_id, job.model_args, job.shards, job.envs_per_shard,
        job.unroll_length, job.mode, job.lag, job.max_lag, job.actor_threads,
        job.env_python, job.env_info_sums, job.env_reserved_names,
        job.device_inference, job.rollout_keys, job.agents);
}
void Fields(auto& visit, Is<HelloMessage> auto& m) {
  visit(m.pid, m.host, m.id, m.private_token);
}
void Fields(auto& visit, Is<JobMessage> auto& m) {
  Fields(visit, m.job);
  visit(m.switches.kernels, m.switches.capture, m.switches.precision,
        m.switches.deterministic, m.tf32_in_cublas, m.tf32_in_cudnn,
        m.timeout_s, m.start_timeout_s, m.step_timeout_s, m.epoch, m.others,
        m.describe);
}
void Fields(auto& visit, Is<ReadyMessage> auto& m) {
  visit(m.build, m.platform, m.device, m.uuid, m.general, m.processes);
}
void Fields(auto& visit, Is<WeightsMessage> auto& m) {
  visit(m.version, m.weights, m.pool);
}
void Fields(auto& visit, Is<OpponentMessage> auto& m) {
  visit(m.id, m.weights);
}
void Fields(auto& visit, Is<CollectMessage> auto& m) {
  visit(m.shard, m.unroll, m.place, m.snapshot);
}
void Fields(auto& visit, Is<StartedMessage> auto& m) { visit(m.shard); }
void Fields(auto& visit, Is<UnrollMessage> auto& m) {
  visit(m.shard, m.unroll, m.notes.restarted, m.notes.info, m.notes.warnings,
        m.notes.not_captured, m.snapshot, m.data, m.chunks);
}
void Fields(auto& visit, Is<FailureMessage> auto& m) {
  visit(m.shard, m.reason, m.lost);
}
void Fields(auto& visit, Is<ReleaseMessage> auto& m) { visit(m.shard); }
void Fields(auto& visit, Is<GoodbyeMessage> auto& m) {
  visit(m.error, m.come_back);
}
void Fields(auto& visit, Is<GroupMessage> auto& m) {
  visit(m.rank, m.size, m.store, m.interface, m.on_cuda);
}
void Fields(auto& visit, Is<FetchMessage> auto& m) { visit(m.version); }
void Fields(auto& visit, Is<DescriptionMessage> auto& m) {
  visit(m.build, m.description);
}
void Fields(auto& visit, Is<EvaluateMessage> auto& m) {
  visit(m.episodes, m.max_steps, m.sample, m.env_args, m.weights);
}
void Fields(auto& visit, Is<EvaluationMessage> auto& m) {
  visit(m.error, m.result.returns.count, m.result.returns.mean,
        m.result.returns.deviation, m.result.episodes_cut, m.result.info);
}

struct FieldWriter {
  void operator()(const auto&... fields) { (Write(fields), ...); }

  template <typename T>
    requires std::is_arithmetic_v<T>
  void Write(T value) {
    parcel.fields().Write(value);
  }
  void Write(WorkerKind kind) { Write(static_cast<uint8_t>(kind)); }
  void Write(ScheduleMode mode) { Write(static_cast<uint8_t>(mode)); }
  void Write(Precision precision) { Write(static_cast<uint8_t>(precision)); }
  void Write(const std::string& text) { parcel.fields().WriteString(text); }
  void Write(const std::vector<std::string>& texts) {
    WriteTexts(parcel.fields(), texts);
  }
  void Write(const InfoMeans& info) { Write(info.ToBytes()); }
  void Write(const InfoValues& values) {
    InfoMeans once;
    once.Add(values);
    Write(once);
  }
  void Write(const std::vector<GeneralPath>& paths) {
    Write(uint64_t{paths.size()});
    for (const auto& [what, reason] : paths) (*this)(what, reason);
  }
  void Write(const std::vector<Key>& keys) {
    Write(uint64_t{keys.size()});
    for (const Key& key : keys)
      Write(std::vector(key.names().begin(), key.names().end()));
  }
  void Write(const Args& args) { WriteEntries(parcel.fields(), args.Given()); }
  void Write(const std::optional<TensorDict>& data) {
    Write(data.has_value());
    if (data) parcel.Write(*data);
  }

  ParcelWriter parcel;
};

struct FieldReader {
  void operator()(auto&... fields) { (Read(fields), ...); }

  template <typename T>
    requires std::is_arithmetic_v<T>
  void Read(T& value) {
    value = parcel.fields().Read<T>();
  }
  void Read(bool& flag) { flag = parcel.fields().ReadBool(); }
  void Read(WorkerKind& kind) { kind = ReadUpTo(WorkerKind::kProcess); }
  void Read(ScheduleMode& mode) { mode = ReadUpTo(ScheduleMode::kAsync); }
  void Read(Precision& precision) {
    precision = ReadUpTo(Precision::kBfloat16);
  }
  void Read(std::string& text) { text = parcel.fields().ReadString(); }
  void Read(std::vector<std::string>& texts) {
    texts = ReadTexts(parcel.fields());
  }
  void Read(InfoMeans& info) {
    info = InfoMeans::FromBytes(parcel.fields().ReadString());
  }
  void Read(InfoValues& values) {
    InfoMeans once;
    Read(once);
    values = once.Means();
  }
  void Read(std::vector<GeneralPath>& paths) {
    for (auto left = parcel.fields().Read<uint64_t>(); left > 0; --left) {
      auto& [what, reason] = paths.emplace_back();
      (*this)(what, reason);
    }
  }
  void Read(std::vector<Key>& keys) {
    for (auto left = parcel.fields().Read<uint64_t>(); left > 0; --left)
      keys.emplace_back(ReadTexts(parcel.fields()));
  }
  void Read(Args& args) { args = ReadArgs(parcel.fields()); }
  void Read(std::optional<TensorDict>& data) {
    if (parcel.fields().ReadBool()) data = parcel.Read();
  }

  template <typename Enum>
  Enum ReadUpTo(Enum last) {
    const auto code = parcel.fields().Read<uint8_t>();
    if (code > static_cast<uint8_t>(last))
      throw std::runtime_error("there is no such choice");
    return static_cast<Enum>(code);
  }

  ParcelReader parcel;
};

template <size_t kIndex = 0>
Message Blank(size_t index) {
  if constexpr (kIndex < std::variant_size_v<Message>) {
    return index == kIndex ? Message(std::in_place_index<kIndex>)
                           : Blank<kIndex + 1>(index);
  } else {
    throw std::runtime_error("there is no such type");
  }
}

}  // namespace

FramePtr SealMessage(const Message& message) {
  FieldWriter writer;
  std::visit([&](const auto& fields) { Fields(writer, fields); }, message);
  return writer.parcel.ToFrame(static_cast<uint16_t>(message.index() + 1));
}

absl::StatusOr<Message> ParseMessage(const Frame& frame) {
  absl::StatusOr<Message> parsed = Catching([&]() -> absl::StatusOr<Message> {
    Message message = Blank(size_t{frame.type} - 1);
    FieldReader reader{ParcelReader(frame)};
    std::visit([&](auto& fields) { Fields(reader, fields); }, message);
    reader.parcel.ExpectEnd();
    return message;
  });
  if (parsed.ok()) return parsed;
  return absl::DataLossError(absl::StrCat("a malformed message of type ",
                                          frame.type, ": ",
                                          parsed.status().message()));
}

absl::StatusOr<Message> ParseFromActor(const Frame& frame, bool has_greeted) {
  if (has_greeted == (frame.type == kHelloType)) {
    return absl::DataLossError(has_greeted
                                   ? "it sent a message out of turn"
                                   : "it did not begin with a greeting");
  }
  return ParseMessage(frame);
}

}  // namespace tandem::internal

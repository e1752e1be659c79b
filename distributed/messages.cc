#include "tandem/distributed/messages.h"

#include <ATen/Version.h>
#include <torch/version.h>

#include <concepts>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/bytes.h"
#include "tandem/base/status.h"
#include "tandem/kernels/switch.h"
#include "tandem/tensordict/codec.h"

namespace tandem::internal {
namespace {

// Lists each type's fields once, in wire order, for both writing and reading.
template <typename Visitor, typename T>
void VisitFields(Visitor& visit, T& m) {
  using Type = std::remove_const_t<T>;
  if constexpr (std::same_as<Type, HelloMessage>) {
    visit(m.pid, m.host, m.spawned, m.platform);
  } else if constexpr (std::same_as<Type, JobMessage>) {
    visit(m.job.seed, m.job.env_id, m.job.env_args, m.job.env_transforms,
          m.job.env_device, m.job.env_workers, m.job.env_worker_kind,
          m.job.env_worker_timeout_s, m.job.model_id, m.job.model_args,
          m.job.shards, m.job.envs_per_shard, m.job.unroll_length, m.job.lag,
          m.job.actor_threads, m.kernels, m.timeout_s, m.start_timeout_s,
          m.step_timeout_s);
  } else if constexpr (std::same_as<Type, WeightsMessage>) {
    visit(m.weights);
  } else if constexpr (std::same_as<Type, CollectMessage>) {
    visit(m.shard, m.unroll, m.place, m.snapshot);
  } else if constexpr (std::same_as<Type, StartedMessage> ||
                       std::same_as<Type, ReleaseMessage>) {
    visit(m.shard);
  } else if constexpr (std::same_as<Type, UnrollMessage>) {
    visit(m.shard, m.unroll, m.snapshot, m.data);
  } else if constexpr (std::same_as<Type, FailureMessage>) {
    visit(m.shard, m.reason);
  } else if constexpr (std::same_as<Type, GoodbyeMessage>) {
    visit(m.error);
  } else {
    static_assert(std::is_empty_v<Type>);
  }
}

class FieldWriter {
 public:
  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (Write(fields), ...);
  }

  std::string Finish() && { return std::move(out_).Finish(); }

 private:
  template <typename T>
    requires std::is_arithmetic_v<T>
  void Write(T value) {
    out_.Write(value);
  }

  void Write(WorkerKind kind) { Write(static_cast<uint8_t>(kind)); }
  void Write(const std::string& text) { out_.WriteString(text); }

  void Write(const TensorDict& data) { Encode(data, out_); }

  void Write(const std::optional<TensorDict>& data) {
    Write(data.has_value());
    if (data) Write(*data);
  }

  void Write(const Args& args) {
    const std::vector<Args::Entry> entries = args.Given();
    Write<uint64_t>(entries.size());
    for (const Args::Entry& entry : entries) {
      (*this)(entry.name, entry.is_list, uint64_t{entry.items.size()});
      for (const std::string& item : entry.items) Write(item);
    }
  }

  ByteWriter out_;
};

class FieldReader {
 public:
  explicit FieldReader(std::string_view payload) : in_(payload) {}

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (Read(fields), ...);
  }

  void ExpectEnd() const { in_.ExpectEnd(); }

 private:
  template <typename T>
    requires std::is_arithmetic_v<T>
  void Read(T& value) {
    value = in_.Read<T>();
  }

  void Read(bool& flag) { flag = in_.ReadBool(); }

  void Read(WorkerKind& kind) {
    kind = static_cast<WorkerKind>(in_.Read<uint8_t>());
    if (kind > WorkerKind::kProcess)
      throw std::runtime_error("there is no such kind of worker");
  }
  void Read(std::string& text) { text = in_.ReadString(); }

  void Read(TensorDict& data) { data = Decode(in_); }

  void Read(std::optional<TensorDict>& data) {
    if (in_.ReadBool()) data = Decode(in_);
  }

  void Read(Args& args) {
    for (auto entries = in_.Read<uint64_t>(); entries > 0; --entries) {
      Args::Entry entry;
      (*this)(entry.name, entry.is_list);
      for (auto items = in_.Read<uint64_t>(); items > 0; --items)
        Read(entry.items.emplace_back());
      args.Set(std::move(entry));
    }
  }

  ByteReader in_;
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

std::shared_ptr<const SealedFrame> SealMessage(const Message& message) {
  FieldWriter writer;
  std::visit([&](const auto& fields) { VisitFields(writer, fields); }, message);
  return Seal(static_cast<uint16_t>(message.index() + 1),
              std::move(writer).Finish());
}

absl::StatusOr<Message> ParseMessage(uint16_t type, std::string_view payload) {
  absl::StatusOr<Message> parsed = Catching([&]() -> absl::StatusOr<Message> {
    Message message = Blank(size_t{type} - 1);
    FieldReader reader(payload);
    std::visit([&](auto& fields) { VisitFields(reader, fields); }, message);
    reader.ExpectEnd();
    return message;
  });
  if (parsed.ok()) return parsed;
  return absl::DataLossError(absl::StrCat("a malformed message of type ", type,
                                          ": ", parsed.status().message()));
}

std::string ThisPlatform() {
  return absl::StrCat("libtorch ", TORCH_VERSION, " on ",
                      at::get_cpu_capability(), ", kernels on ",
                      KernelInstructionSet());
}

}  // namespace tandem::internal

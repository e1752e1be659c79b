// A Worker in a child process. Its buffers are shared memory without a name,
// which goes with the last process that has it. Orders go over a Channel; both
// ends are the same program, so their format has no version.

#include <ATen/Parallel.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "nlohmann/json.hpp"
#include "tandem/base/args_bytes.h"
#include "tandem/base/at_startup.h"
#include "tandem/base/bytes.h"
#include "tandem/base/files/file.h"
#include "tandem/base/process/child_link.h"
#include "tandem/base/status.h"
#include "tandem/envs/batched/worker.h"
#include "tandem/envs/core/env_specs_json.h"
#include "tandem/kernels/switch.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/tensordict/encoding/codec.h"

namespace tandem::internal {
namespace {

constexpr const char* kRole = "env";

enum class Request : uint8_t { kServe, kSave, kLoad };

ByteWriter Starting(auto first) {
  ByteWriter out;
  out.Write(static_cast<uint8_t>(first));
  return out;
}

void WriteSnapshot(ByteWriter& out, const EnvSnapshot& snapshot) {
  // Apart, since the codec aligns from the start of its bytes.
  ByteWriter state;
  Encode(snapshot.state, state);
  out.Write(snapshot.version);
  out.WriteString(state.written());
}

EnvSnapshot ReadSnapshot(ByteReader& in) {
  const auto version = in.Read<int64_t>();
  ByteReader state(in.ReadString());
  return {.version = version, .state = Decode(state)};
}

void WriteRng(ByteWriter& out, const Rng& rng) {
  std::memcpy(out.Extend(sizeof(Rng)), &rng, sizeof(Rng));
}

Rng ReadRng(ByteReader& in) {
  std::array<char, sizeof(Rng)> bytes{};
  std::ranges::copy(in.ReadRaw(bytes.size()), bytes.begin());
  return std::bit_cast<Rng>(bytes);
}

void WriteCommand(ByteWriter& out, const WorkerCommand& command) {
  out.Write(command.reset);
  WriteRng(out, command.rng);
  WriteRng(out, command.rows_rng);
  out.Write(command.first_row);
  out.Write(static_cast<uint8_t>(command.actions));
  out.Write(command.wants_info);
  for (const int64_t position : command.carried) out.Write(position);
}

WorkerCommand ReadCommand(ByteReader& in) {
  WorkerCommand command = {
      .reset = in.ReadBool(), .rng = ReadRng(in), .rows_rng = ReadRng(in)};
  command.first_row = in.Read<int64_t>();
  command.actions = static_cast<ActionMode>(in.Read<uint8_t>());
  command.wants_info = in.ReadBool();
  while (in.remaining() > 0) command.carried.push_back(in.Read<int64_t>());
  return command;
}

std::shared_ptr<void> Map(int descriptor, size_t size) {
  void* memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) FailWithErrno("map", "a worker's shared memory");
  return {memory, [size](void* mapped) { munmap(mapped, size); }};
}

ChildLink::Answer AnswerFor(const absl::Status& error) {
  if (absl::IsInvalidArgument(error)) return ChildLink::Answer::kBadOption;
  return absl::IsDataLoss(error) ? ChildLink::Answer::kDataLoss
                                 : ChildLink::Answer::kFailed;
}

// The child's side.
class Child {
 public:
  explicit Child(int memory) : memory_(memory) {
    fcntl(memory_, F_SETFD, FD_CLOEXEC);
  }

  std::string Answer(std::string_view request) {
    ByteWriter out = Starting(ChildLink::Answer::kDone);
    try {
      ByteReader in(request);
      if (server_ == nullptr) {
        Build(in, out);
      } else {
        Handle(in, out);
      }
    } catch (...) {
      const absl::Status status = StatusOfCurrentException();
      out = Starting(AnswerFor(status));
      out.WriteRaw(status.message());
    }
    return std::move(out).Finish();
  }

 private:
  void Build(ByteReader& in, ByteWriter& out) {
    SetKernelsEnabled(in.ReadBool());
    at::set_num_threads(in.Read<int>());
    const ScopedSeed seed(ReadRng(in));
    const std::string id(in.ReadString());
    const EnvOptions options = {.batch = in.Read<int64_t>(),
                                .args = ReadArgs(in),
                                .device = std::string(in.ReadString()),
                                .python = ReadArgs(in)};
    std::unique_ptr<Env> env = MakeEnv(id, options);

    const size_t size = WorkerBufferBytes(env->specs());
    if (ftruncate(memory_, static_cast<off_t>(size)) != 0)
      FailWithErrno("make room in", "a worker's shared memory");
    server_ = std::make_unique<EnvServer>(std::move(env), Map(memory_, size));
    out.WriteString(SpecsToJson(server_->env().specs()).dump());
    WriteEntries(out, options.args.Resolved());
  }

  void Handle(ByteReader& in, ByteWriter& out) const {
    const auto request = static_cast<Request>(in.Read<uint8_t>());
    if (request == Request::kServe) {
      server_->Serve(ReadCommand(in));
      out.WriteRaw(server_->info());
    } else if (request == Request::kLoad) {
      server_->env().Load(ReadSnapshot(in));
    } else if (const std::optional<EnvSnapshot> snapshot =
                   server_->env().Save()) {
      WriteSnapshot(out, *snapshot);
    }
  }

  int memory_;
  std::unique_ptr<EnvServer> server_;
};

// Gets the descriptors of the channel and of the memory.
absl::Status RunChild(std::span<const std::string> arguments) {
  if (arguments.size() != 2) {
    return absl::InvalidArgumentError(
        "an environment's worker needs two descriptors");
  }

  Channel channel(std::stoi(arguments[0]));
  Child child(std::stoi(arguments[1]));
  // The parent's end ends this wait.
  const Deadline never(std::numeric_limits<double>::infinity());
  for (std::string request;
       channel.Receive(request, never) == Channel::Result::kDone;) {
    channel.Send(child.Answer(request), never);
  }
  return absl::OkStatus();
}

TANDEM_INTERNAL_AT_STARTUP(RegisterWorker(kRole, RunChild));

class SharedMemory {
 public:
  SharedMemory() : descriptor_(memfd_create("tandem-env", MFD_CLOEXEC)) {
    if (descriptor_ < 0) FailWithErrno("make", "a worker's shared memory");
  }
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory() { close(descriptor_); }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

class Parent final : public Worker {
 public:
  Parent(std::string_view id, const EnvOptions& options, const Rng& seed,
         const WorkerTimeouts& timeouts)
      : args_(options.args), timeouts_(timeouts), link_([&](int channel) {
          return WorkerProcess::Spawn(kRole, {},
                                      {channel, memory_.descriptor()});
        }) {
    ByteWriter out = Starting(KernelsEnabled());
    out.Write(at::get_num_threads());
    WriteRng(out, seed);
    out.WriteString(id);
    out.Write(options.batch);
    WriteEntries(out, args_.Given());
    out.WriteString(options.device.str());
    WriteEntries(out, options.python.Given());
    link_.Send(out.written(), timeouts_.start_s);
  }

  void AwaitStart() override {
    const std::string answer = link_.Receive();
    ByteReader in(answer);
    specs_ = SpecsFromJson(nlohmann::json::parse(in.ReadString()));
    for (const Args::Entry& entry : ReadEntries(in)) args_.MarkRead(entry);
    buffers_ = WorkerBuffers(
        specs_, Map(memory_.descriptor(), WorkerBufferBytes(specs_)));
  }

  const EnvSpecs& specs() const override { return specs_; }
  const TensorDict& buffers() const override { return buffers_; }

  void Begin(const WorkerCommand& command) override {
    ByteWriter out = Starting(Request::kServe);
    WriteCommand(out, command);
    link_.Send(out.written(), timeouts_.step_s);
  }

  void Finish(InfoLog* info) override {
    const std::string reported = link_.Receive();
    if (info != nullptr) info->Append(reported);
  }

  std::optional<EnvSnapshot> Save() override {
    link_.Send(Starting(Request::kSave).written(), timeouts_.step_s);
    const std::string answer = link_.Receive();
    ByteReader in(answer);
    return answer.empty() ? std::nullopt : std::optional(ReadSnapshot(in));
  }

  void Load(const EnvSnapshot& snapshot) override {
    ByteWriter out = Starting(Request::kLoad);
    WriteSnapshot(out, snapshot);
    link_.Send(out.written(), timeouts_.step_s);
    link_.Receive();
  }

  void Dismiss() override { link_.HangUp(); }

 private:
  Args args_;
  WorkerTimeouts timeouts_;
  SharedMemory memory_;
  ChildLink link_;
  EnvSpecs specs_;
  TensorDict buffers_;
};

}  // namespace

std::unique_ptr<Worker> ProcessWorker(std::string_view id,
                                      const EnvOptions& options,
                                      const Rng& seed,
                                      const WorkerTimeouts& timeouts) {
  return std::make_unique<Parent>(id, options, seed, timeouts);
}

}  // namespace tandem::internal

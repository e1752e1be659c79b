#include "tandem/trainers/interim/evaluation_process.h"

#include <sys/resource.h>

#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/args_bytes.h"
#include "tandem/base/process/handover.h"
#include "tandem/base/process/idle_threads.h"
#include "tandem/base/status.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/trainers/config/settings.h"
#include "tandem/trainers/trained/evaluate_run.h"

namespace tandem::internal {
namespace {

constexpr const char* kEvaluatorRole = "evaluator";
constexpr double kForever = 1e9;
constexpr int kNiceness = 10;

// An error's text, and if that is empty, the evaluation.
std::string AnswerTo(const Args& config, const std::string& request) {
  const absl::StatusOr<Evaluation> result =
      Catching([&]() -> absl::StatusOr<Evaluation> {
        ByteReader in(request);
        return EvaluateRun(TrainedRun(config, Decode(in)),
                           ReadEvaluation(config).interim);
      });
  ByteWriter out;
  out.WriteString(result.ok()
                      ? ""
                      : absl::StrCat("it failed: ", result.status().message()));
  if (!result.ok()) return std::move(out).Finish();
  out.Write(result->returns.count);
  out.Write(result->returns.mean);
  out.Write(result->returns.deviation);
  out.Write(result->episodes_cut);
  InfoMeans info;
  info.Add(result->info);
  out.WriteString(info.ToBytes());
  return std::move(out).Finish();
}

absl::StatusOr<Evaluation> EvaluationIn(const std::string& answer) {
  ByteReader in(answer);
  if (const std::string_view error = in.ReadString(); !error.empty())
    return absl::AbortedError(error);
  Evaluation result;
  result.returns = {in.Read<int64_t>(), in.Read<double>(), in.Read<double>()};
  result.episodes_cut = in.Read<int64_t>();
  result.info = InfoMeans::FromBytes(in.ReadString()).Means();
  return result;
}

absl::Status EvaluatorMain(std::span<const std::string> arguments) {
  if (arguments.size() != 2)
    throw ArgError("an evaluator needs two descriptors");
  setpriority(PRIO_PROCESS, 0, kNiceness);
  LetIdleThreadsSleep();
  const Args config = ArgsFromBytes(Handover::Take(arguments[0]));
  Channel channel(std::stoi(arguments[1]));
  for (std::string request;
       channel.Receive(request, Deadline(kForever)) == Channel::Result::kDone;)
    channel.Send(AnswerTo(config, request), Deadline(kForever));
  return absl::OkStatus();
}

TANDEM_INTERNAL_AT_STARTUP(RegisterWorker(kEvaluatorRole, EvaluatorMain));

}  // namespace

EvaluationProcess::EvaluationProcess(const Args& config)
    : config_(EntriesAsBytes(config.Resolved())) {}

void EvaluationProcess::Spawn() {
  auto [own, theirs] = Channel::Pair();
  const Handover handover(config_);
  process_ = OrThrow(WorkerProcess::Spawn(
      kEvaluatorRole, {}, {handover.descriptor(), theirs.descriptor()}));
  channel_.emplace(std::move(own));
}

void EvaluationProcess::Start(const TensorDict& weights) {
  failure_ = Catching([this] {
    if (process_ == nullptr || process_->Poll()) Spawn();
  });
  if (!failure_.ok()) return;
  ByteWriter out;
  Encode(weights, out);
  // A failure shows in Await.
  if (channel_) channel_->Send(out.written(), Deadline(kForever));
}

std::optional<absl::StatusOr<Evaluation>> EvaluationProcess::Await(
    double seconds) {
  if (!failure_.ok()) return failure_;
  std::string answer;
  const Channel::Result result =
      channel_ ? channel_->Receive(answer, Deadline(seconds))
               : Channel::Result::kClosed;
  if (result == Channel::Result::kDone) return EvaluationIn(answer);
  if (result == Channel::Result::kLate && !process_->Poll())
    return std::nullopt;
  process_->AwaitExit(Deadline(1));
  const std::string end = process_->Poll().value_or("stopped answering");
  process_.reset();
  return absl::AbortedError("its process " + end);
}

}  // namespace tandem::internal

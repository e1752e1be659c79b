#include "tandem/distributed/learner/greeting.h"

#include <ATen/Context.h>

#include <cstdint>
#include <string>
#include <utility>

#include "tandem/distributed/device/switches.h"

namespace tandem::internal {
namespace {

// allowTF32CuBLAS would throw once a program has used setFloat32Precision.
bool UsesTf32(at::Float32Op operation) {
  return at::globalContext().float32Precision(
             at::Float32Backend::CUDA, operation) == at::Float32Precision::TF32;
}

}  // namespace

JobMessage JobMessageFor(const Job& job, const ActorOptions& options) {
  return {.job = job,
          .switches = CurrentSwitches(),
          .tf32_in_cublas = UsesTf32(at::Float32Op::MATMUL),
          .tf32_in_cudnn = UsesTf32(at::Float32Op::CONV),
          .timeout_s = options.timeout_s,
          .start_timeout_s = options.start_timeout_s,
          .step_timeout_s = options.step_timeout_s};
}

absl::Status CheckBuild(uint32_t build, uint32_t own,
                        const ActorOptions& options) {
  if (build == own || options.allow_other_builds) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "it is a different build from the learner, or has other Python code, and "
      "might collect differently; run the same program file and sources, or "
      "set actors.allow_other_builds");
}

Event ActorEvent(std::string name, const HelloMessage& actor,
                 const std::string& reason) {
  Event event = {.name = std::move(name),
                 .fields = {{"pid", actor.pid}, {"host", actor.host}}};
  if (!reason.empty()) event.fields.emplace_back("reason", reason);
  return event;
}

}  // namespace tandem::internal

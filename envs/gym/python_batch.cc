#include "tandem/envs/gym/python_batch.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tandem/base/bytes.h"
#include "tandem/base/checksum.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/warnings.h"
#include "tandem/envs/gym/space_kinds.h"
#include "tandem/envs/transforms/keyed.h"
#include "tandem/tensordict/encoding/stored_form.h"

namespace tandem::internal {
namespace {

using nlohmann::json;

enum class Request : uint8_t {
  kReset,
  kStep,
  kGetStates,
  kSetStates,
  kGetGenerators,
  kSetGenerators,
  kStepAndReset,
};

ByteWriter Begin(Request request, PythonBatch::Mask mask = {}) {
  ByteWriter out;
  out.Write(static_cast<uint8_t>(request));
  std::ranges::copy(mask, out.Extend(mask.size()));
  return out;
}

Spec ReadSpec(const json& leaf, ByteReader& in) {
  const auto shape = leaf.at("shape").get<std::vector<int64_t>>();
  const at::Tensor low =
      at::empty(shape, DtypeNamed(leaf.at("dtype").get<std::string>()));
  const at::Tensor high = at::empty_like(low);
  for (const at::Tensor& bound : {low, high}) {
    std::ranges::copy(in.ReadRaw(bound.nbytes()),
                      static_cast<char*>(bound.data_ptr()));
  }
  return SpecOfSpace(leaf.at("kind").get<std::string>(), low, high);
}

size_t SizeOf(const Spec& spec) {
  return c10::multiply_integers(spec.shape()) * c10::elementSize(spec.dtype());
}

std::string JobOf(std::string_view id, const Args& args,
                  const PythonOptions& options, int64_t rows, uint32_t seed) {
  json entries = json::array();
  for (Args::Entry& entry : args.Given()) {
    if (entry.name == PythonProcess::kProgramOption ||
        entry.name == PythonProcess::kTimeoutOption) {
      continue;
    }
    if (entry.items.empty() && !entry.is_list) entry.items = {"null"};
    entries.push_back({{"name", entry.name},
                       {"items", entry.items},
                       {"is_list", entry.is_list}});
    args.MarkRead(entry);
  }
  try {
    return json({{"id", id.substr(id.find(':') + 1)},
                 {"prefix", id.substr(0, id.find(':'))},
                 {"state", options.state},
                 {"batch", rows},
                 {"seed", seed},
                 {"args", entries},
                 {"action_mask", options.action_mask},
                 {"code", options.code},
                 {"split_vector", options.split_vector},
                 {"video", options.video},
                 {"video_steps", options.video_steps},
                 {"dicts", options.dicts},
                 {"typed_keys", options.typed_keys}})
        .dump();
  } catch (const json::type_error& /*error*/) {
    throw ArgError(
        "the id and the options of a Gymnasium environment must be UTF-8");
  }
}

}  // namespace

PythonBatch::PythonBatch(std::string_view id, const Args& args,
                         const PythonOptions& options, int64_t rows,
                         uint32_t seed)
    : id_(id), rows_(rows), process_(id, args) {
  ReadSpaces(Ask(JobOf(id, args, options, rows, seed)));
}

std::span<const Key> PythonBatch::observation_keys() const {
  return std::span(output_keys_).first(observations_);
}

void PythonBatch::SendReset(Mask mask, std::span<const uint32_t> seeds) {
  ByteWriter request = Begin(Request::kReset, mask);
  for (const uint32_t seed : seeds) request.Write(seed);
  process_.Send(request.written());
  outputs_due_ = observation_keys().size();
}

void PythonBatch::SendStep(Mask mask, std::string_view actions,
                           std::span<const uint32_t> seeds) {
  ByteWriter request =
      Begin(seeds.empty() ? Request::kStep : Request::kStepAndReset, mask);
  for (const uint32_t seed : seeds) request.Write(seed);
  request.WriteRaw(actions);
  process_.Send(request.written());
  outputs_due_ = output_keys_.size();
}

void PythonBatch::Receive() {
  const size_t count = std::exchange(outputs_due_, observation_keys().size());
  ByteReader in(NextAnswer());
  for (size_t i = 0; i < count; ++i)
    outputs_.push_back(in.ReadRaw(rows_ * output_bytes_[i]));
  info_ = in.ReadRaw(in.remaining());
}

uint32_t PythonBatch::Checksum(int64_t row) const {
  uint32_t so_far = 0;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const size_t size = output_bytes_[i];
    so_far = Crc32c(outputs_[i].substr(row * size, size), so_far);
  }
  return so_far;
}

std::vector<std::string> PythonBatch::GetStates() {
  ByteReader in(Ask(Begin(Request::kGetStates).written()));
  std::vector<std::string> states;
  while (in.remaining() > 0) states.emplace_back(in.ReadString());
  return states;
}

void PythonBatch::SetStates(std::span<const std::string_view> states) {
  ByteWriter request = Begin(Request::kSetStates);
  for (const std::string_view state : states) request.WriteString(state);
  Ask(request.written());
}

std::string PythonBatch::GetGenerators() {
  return std::string(Ask(Begin(Request::kGetGenerators).written()));
}

void PythonBatch::SetGenerators(std::string_view state) {
  ByteWriter request = Begin(Request::kSetGenerators);
  request.WriteRaw(state);
  Ask(request.written());
}

std::string_view PythonBatch::Ask(std::string_view request) {
  process_.Send(request);
  return NextAnswer();
}

std::string_view PythonBatch::NextAnswer() {
  outputs_.clear();
  answer_ = process_.Receive();
  ByteReader in(answer_);
  for (const std::string_view warning :
       absl::StrSplit(in.ReadString(), '\n', absl::SkipEmpty())) {
    WarnOnce(absl::StrCat(id_, ": ", warning));
  }
  return in.ReadRaw(in.remaining());
}

void PythonBatch::ReadSpaces(std::string_view answer) {
  ByteReader in(answer);
  spaces_ = in.ReadString();
  const json described = json::parse(spaces_);
  seeds_episodes_ = described.at("seeds_episodes");
  std::vector<std::string> agents;
  if (described.contains("agents")) {
    std::vector<EnvSpecs> own;
    for (const json& agent : described["agents"]) {
      const Key level = {kAgents, agents.emplace_back(agent.at("name"))};
      own.push_back(ReadLeaves(agent, level, in));
      output_keys_.push_back(level / kActs);
    }
    specs_ = SpecsOfGame(agents, own);
    specs_.observation.Update(
        ReadLeaves(described, std::nullopt, in).observation);
  } else {
    specs_ = ReadLeaves(described, std::nullopt, in);
  }

  for (const Key& key : action_keys_)
    action_bytes_ += SizeOf(specs_.action[key]);
  observations_ = output_keys_.size();
  if (agents.empty()) output_keys_.emplace_back("reward");
  for (const std::string& agent : agents) {
    for (const char* name : {"reward", "done", "terminated", "truncated"})
      output_keys_.push_back(OfAgent(agent, name));
  }
  output_keys_.insert(output_keys_.end(), {"terminated", "truncated"});
  const Composite all =
      Composite(specs_.observation).Update(specs_.reward).Update(specs_.done);
  for (const Key& key : output_keys_) output_bytes_.push_back(SizeOf(all[key]));
}

EnvSpecs PythonBatch::ReadLeaves(const json& described,
                                 const std::optional<Key>& level,
                                 ByteReader& in) {
  EnvSpecs own;
  const auto read = [&](const char* name, Composite& specs,
                        std::vector<Key>& keys) {
    for (const json& leaf : described.at(name)) {
      const Key key(leaf.at("key").get<std::vector<std::string>>());
      specs.Set(key, ReadSpec(leaf, in));
      keys.push_back(level ? *level / key : key);
      if (leaf.contains("masks")) {
        own.action_masks.emplace_back(
            Key(leaf["masks"].get<std::vector<std::string>>()), key);
      }
    }
  };
  read("observation", own.observation, output_keys_);
  read("action", own.action, action_keys_);
  return own;
}

}  // namespace tandem::internal

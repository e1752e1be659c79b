#include "tandem/envs/gym/gym_env.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tandem/base/bytes.h"
#include "tandem/base/child_link.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"
#include "tandem/envs/step_layout.h"
#include "tandem/envs/transforms/keyed.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/specs/spec_parts.h"
#include "tandem/tensordict/encoding/stored_form.h"

namespace tandem::internal {
namespace {

using nlohmann::json;

constexpr std::string_view kWorker =
#include "envs/gym/worker.inc"
    ;

constexpr const char* kPython = "python";
constexpr const char* kTimeout = "worker_timeout_s";

void Fill(const at::Tensor& tensor, ByteReader& in) {
  const std::string_view bytes = in.ReadRaw(tensor.nbytes());
  std::ranges::copy(bytes, static_cast<char*>(tensor.data_ptr()));
}

Spec ReadSpec(const json& leaf, ByteReader& in) {
  const auto shape = leaf.at("shape").get<std::vector<int64_t>>();
  const at::Tensor low =
      at::empty(shape, DtypeNamed(leaf.at("dtype").get<std::string>()));
  const at::Tensor high = at::empty_like(low);
  Fill(low, in);
  Fill(high, in);
  const json& kind = leaf.at("kind");
  if (kind == "discrete") return Categorical(high.item<int64_t>() + 1);
  if (kind == "multi") return MultiCategorical(high.add(1), shape, at::kLong);
  if (kind == "binary") return Binary(shape, at::TensorOptions(at::kChar));
  return low.scalar_type() == at::kBool
             ? Binary(shape, at::TensorOptions(at::kBool))
             : Between(low, high);
}

std::string JobOf(std::string_view id, const Args& args, int64_t batch) {
  json entries = json::array();
  for (Args::Entry& entry : args.Given()) {
    if (entry.name == kPython || entry.name == kTimeout) continue;
    if (entry.items.empty() && !entry.is_list) entry.items = {"null"};
    entries.push_back({{"name", entry.name},
                       {"items", entry.items},
                       {"is_list", entry.is_list}});
    args.MarkRead(entry);
  }
  try {
    return json({{"id", id}, {"batch", batch}, {"args", entries}}).dump();
  } catch (const json::type_error& /*error*/) {
    throw ArgError(
        "the id and the options of a Gymnasium environment must be UTF-8");
  }
}

// The Python process.
class Python {
 public:
  Python(std::string_view id, const Args& args)
      : id_(id),
        timeout_s_(args.Get(kTimeout, 300.0, {.min = 0.001, .max = 1e9})) {
    const std::string program = args.Get(kPython, "python3");
    try {
      // With -u, what it prints is not lost if it is killed.
      link_ = std::make_unique<ChildLink>([&](int channel) {
        return WorkerProcess::Run({program, "-u", "-c", std::string(kWorker)},
                                  {channel});
      });
    } catch (const StatusError& error) {
      args.Refuse(kPython,
                  absl::StrCat("is ", Quoted(program), ": ", error.what(),
                               "; name a Python that has gymnasium"));
    }
  }

  std::string Ask(std::string_view request) const {
    try {
      link_->Send(request, timeout_s_);
      return link_->Receive();
    } catch (const ArgError& error) {
      throw ArgError(absl::StrCat("cannot make ",
                                  Quoted(absl::StrCat(kGymPrefix, id_)), ": ",
                                  error.what()));
    } catch (const StatusError& error) {
      throw StatusError(error.code(),
                        absl::StrCat("the Python worker of ", Quoted(id_),
                                     " failed: ", error.what()));
    }
  }

 private:
  std::string id_;
  double timeout_s_;
  std::unique_ptr<ChildLink> link_;
};

// The keys are in the order in which the worker has the leaves.
struct Spaces {
  EnvSpecs specs;
  std::vector<Key> observations;
  std::vector<Key> actions;
};

Spaces ReadSpaces(const std::string& answer) {
  ByteReader in(answer);
  const json described = json::parse(in.ReadString());
  Spaces spaces;
  const auto read = [&](const char* name, Composite& specs,
                        std::vector<Key>& keys) {
    for (const json& leaf : described.at(name)) {
      specs.Set(
          keys.emplace_back(leaf.at("key").get<std::vector<std::string>>()),
          ReadSpec(leaf, in));
    }
  };
  read("observation", spaces.specs.observation, spaces.observations);
  read("action", spaces.specs.action, spaces.actions);
  return spaces;
}

// What the answer to a step holds.
std::vector<Key> OutputsOf(const Spaces& spaces) {
  std::vector<Key> keys = spaces.observations;
  keys.insert(keys.end(), {"reward", "terminated", "truncated"});
  return keys;
}

using Bytes = RawSteps<uint8_t>;

std::vector<Bytes> BytesOf(const TensorDict& steps,
                           const std::vector<Key>& keys) {
  std::vector<Bytes> all;
  for (const Key& key : keys) {
    const at::Tensor leaf = steps.Get(key);
    TORCH_CHECK(leaf.is_cpu() && leaf.is_contiguous(),
                "a Gymnasium environment needs ", key,
                " to be contiguous and on the CPU");
    all.emplace_back(
        leaf.view({leaf.numel()})
            .view(at::kByte)
            .view({leaf.size(0),
                   static_cast<int64_t>(leaf.nbytes()) / leaf.size(0)}));
  }
  return all;
}

class GymEnv final : public Env {
 public:
  GymEnv(Python python, Spaces spaces, int64_t batch)
      : Env(Batched(spaces.specs, batch)),
        python_(std::move(python)),
        spaces_(std::move(spaces)) {}

 private:
  // Spares a step all calls into libtorch.
  BoundEnv DoBind(const TensorDict& steps,
                  const std::vector<Key>& carried) override {
    const TensorDict next = steps.GetNested("next");
    BoundEnv bound = BindStepAndReset(*this, steps, carried);
    bound.step = [this, actions = BytesOf(steps, spaces_.actions),
                  outputs = BytesOf(next, outputs_),
                  flags = BytesOf(next, {"done", "terminated", "truncated"})](
                     int64_t t, const Context& /*context*/) {
      Exchange(actions, outputs, t);
      std::ranges::transform(flags[1][t], flags[2][t], flags[0][t].begin(),
                             std::bit_or());
    };
    return bound;
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    ByteWriter request;
    request.Write('R');
    const at::Tensor rows = mask.contiguous();
    request.WriteRaw(
        {static_cast<const char*>(rows.const_data_ptr()), rows.nbytes()});
    const RowStreams streams = context.NewRowStreams();
    for (int64_t row = 0; row < batch(); ++row)
      request.Write(streams[row].Bits32());
    const std::string answer = python_.Ask(request.written());
    ByteReader in(answer);
    for (const Key& key : spaces_.observations) Fill(observation.Get(key), in);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& /*context*/) override {
    const auto one_step = [](const at::Tensor& leaf) {
      return leaf.cpu().contiguous().unsqueeze(0);
    };
    Exchange(BytesOf(input.Select(spaces_.actions).Apply(one_step, {1}),
                     spaces_.actions),
             BytesOf(next.Apply(one_step, {1}), outputs_), 0);
  }

  void Exchange(const std::vector<Bytes>& actions,
                const std::vector<Bytes>& outputs, int64_t t) const {
    std::string request = "S";
    for (const Bytes& action : actions)
      request.append(action[t].begin(), action[t].end());
    const std::string answer = python_.Ask(request);
    ByteReader in(answer);
    for (const Bytes& output : outputs)
      std::ranges::copy(in.ReadRaw(output[t].size()), output[t].begin());
  }

  Python python_;
  Spaces spaces_;
  std::vector<Key> outputs_ = OutputsOf(spaces_);
};

}  // namespace

std::unique_ptr<Env> MakeGymEnv(std::string_view id, const Args& args,
                                int64_t batch, at::Device device) {
  if (!device.is_cpu()) {
    throw ArgError("a Gymnasium environment runs on the CPU, not on " +
                   device.str());
  }
  TORCH_CHECK(batch > 0, "a batch needs at least one environment, not ", batch);
  Python python(id, args);
  Spaces spaces = ReadSpaces(python.Ask(JobOf(id, args, batch)));
  return std::make_unique<GymEnv>(std::move(python), std::move(spaces), batch);
}

}  // namespace tandem::internal

// Python's batched simulators for the engine, and the engine's environments for
// Python.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/hosted_envs.h"
#include "tandem/envs/core/info_log.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/python/extension/bindings.h"
#include "tandem/python/extension/calls.h"
#include "tandem/python/extension/host_settings.h"
#include "tandem/python/extension/spaces.h"

namespace tandem::internal::python {
namespace {

// From a tandem._adapters.Spaces.
EnvSpecs SpecsOfSpaces(nb::handle spaces) {
  EnvSpecs specs = {
      .observation = SpecsFromLeaves(spaces.attr("observation_leaves")),
      .action = SpecsFromLeaves(spaces.attr("action_leaves"))};
  for (const nb::handle masked : spaces.attr("masks"))
    specs.action_masks.emplace_back(KeyFrom(masked[0]), KeyFrom(masked[1]));
  return specs;
}

EnvSpecs SpecsOfSimulator(nb::handle simulator, const EnvOptions& options) {
  EnvSpecs specs = SpecsOfSpaces(simulator.attr("spaces"));
  std::vector<std::string> agents;
  std::vector<EnvSpecs> own;
  for (const nb::handle item : simulator.attr("agents").attr("items")()) {
    agents.push_back(nb::cast<std::string>(item[0]));
    own.push_back(SpecsOfSpaces(item[1]));
  }
  if (!agents.empty()) {
    const Composite global = specs.observation;
    specs = SpecsOfGame(agents, own);
    specs.observation.Update(global);
  }
  return Batched(specs, options.batch, options.device);
}

// Runs a tandem._adapters.Adapter. Each call gets the CPU's global generator
// seeded from its own stream.
class SimulatorEnv final : public Env {
 public:
  SimulatorEnv(nb::handle simulator, const EnvOptions& options)
      : Env(SpecsOfSimulator(simulator, options)),
        simulator_(simulator),
        actions_(KeysOf({specs().action})),
        resets_every_step_(
            nb::cast<bool>(simulator.attr("resets_every_step"))) {}

  std::optional<EnvSnapshot> Save() const override {
    return InPython([this]() -> std::optional<EnvSnapshot> {
      const nb::object state = simulator_.Call("get_state");
      if (state.is_none()) return std::nullopt;
      return EnvSnapshot{.state = FromDict(state, {}).Clone()};
    });
  }

  void Load(const EnvSnapshot& snapshot) override {
    InPython(
        [&] { simulator_.Call("set_state", ToDict(snapshot.state.Clone())); });
  }

  bool ResetsEveryStep() const override { return resets_every_step_; }

 private:
  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    const ScopedSeed seed(context.NewStream());
    InPython([&] {
      observation.Update(FromDict(simulator_.Call("reset", mask), {batch()}));
    });
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override {
    const ScopedSeed seed(context.NewStream());
    InPython([&] {
      const nb::object result =
          simulator_.Call("step", ToDict(input.Select(actions_)));
      next.Update(FromDict(result[0], {batch()}));
      for (const auto& [key, values] : FromDict(result[1], {batch()}).Leaves())
        ReportInfo(context, key.ToString(), values);
    });
  }

  Held simulator_;
  std::vector<Key> actions_;
  bool resets_every_step_;
};

std::unique_ptr<Env> MakeSimulatorEnv(std::string_view id,
                                      const EnvOptions& options) {
  return InPython([&] {
    return std::make_unique<SimulatorEnv>(
        Imported("tandem._simulator_factory", "build")(
            ToText(id), options.args, options.python, options.batch,
            options.device.str()),
        options);
  });
}

// Any of Tandem's environments, for Python to step.
class EnvHandle {
 public:
  EnvHandle(const std::string& id, const Args& args, int64_t batch)
      : env_(MakeEnv(id, {.batch = batch, .args = args})),
        current_(ZeroRoot(env_->specs())) {
    if (!AgentsIn(env_->specs()).empty())
      throw ArgError(id + " has several agents, and a VectorEnv has only one");
  }

  EnvSpecs specs() const { return env_->specs(); }
  void Seed(uint64_t seed) { rng_ = Rng(seed); }

  nb::dict Reset(const at::Tensor& mask) {
    current_ = env_->Reset(mask, current_, {.rng = &rng_});
    return ToDict(current_);
  }

  // Gives "next", and what the environments reported as (row, name, value).
  nb::tuple Step(nb::handle actions) {
    const TensorDict input =
        current_.ShallowCopy().Update(FromDict(actions, {env_->batch()}));
    InfoLog info;
    const TensorDict next =
        env_->Step(input, {.rng = &rng_, .info = &info}).GetNested("next");
    current_ =
        next.Select(KeysOf({env_->specs().observation, env_->specs().done}));
    nb::list reported;
    InfoLog::ForEach(info.bytes(), [&](const InfoLog::Entry& entry) {
      reported.append(
          nb::make_tuple(entry.row, ToText(entry.name), entry.value));
    });
    return nb::make_tuple(ToDict(next), reported);
  }

 private:
  std::unique_ptr<Env> env_;
  TensorDict current_;
  Rng rng_{0};
};

}  // namespace

void BindEnvs(nb::module_& module) {
  RegisterHostedEnvs(MakeSimulatorEnv);
  const nb::call_guard<PlainTorch> plain;
  nb::class_<EnvHandle>(module, "Env")
      .def(nb::init<const std::string&, const Args&, int64_t>(), plain)
      .def("specs", &EnvHandle::specs)
      .def("seed", &EnvHandle::Seed)
      .def("reset", &EnvHandle::Reset, plain)
      .def("step", &EnvHandle::Step, plain);
}

}  // namespace tandem::internal::python

// Runs, evaluations and sweeps in this process, and the processes that they
// start.

#include <exception>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "nanobind/stl/filesystem.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/variant.h"
#include "tandem/base/interpreter.h"
#include "tandem/base/process/stop_signal.h"
#include "tandem/base/status.h"
#include "tandem/cli/command_line.h"
#include "tandem/python/extension/bindings.h"
#include "tandem/python/extension/calls.h"
#include "tandem/python/extension/host_settings.h"
#include "tandem/trainers/run/train.h"
#include "tandem/trainers/sweep/sweep.h"
#include "tandem/trainers/trained/evaluate_run.h"

namespace tandem::internal::python {
namespace {

// Tells a tandem._engine_call.Watcher of a run. What that raises stops the run
// as Ctrl-C does.
class Forwarder {
 public:
  explicit Forwarder(nb::handle python) : python_(python) {}

  Watcher AsWatcher() {
    Watcher watcher = {
        .screen = {.write =
                       [this](std::string_view text) {
                         Try([&] { python_.Call("write", ToText(text)); });
                       }},
        .on_folder = [this](const std::filesystem::path& folder) {
          Try([&] { python_.get().attr("folder") = folder; });
        }};
    if (const int columns = nb::cast<int>(python_.get().attr("columns"));
        columns > 0)
      watcher.screen.columns = [columns] { return columns; };
    if (python_.get().attr("callback").is_none()) return watcher;
    watcher.on_update = [this](const Record& record) {
      std::pair<Metrics, bool> reply;
      Try([&] {
        reply = nb::cast<decltype(reply)>(python_.Call("on_update", record));
      });
      return Watcher::Reply{reply.first, reply.second};
    };
    return watcher;
  }

  void RaiseAnyFailure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void Try(c10::function_ref<void()> call) {
    const nb::gil_scoped_acquire lock;
    try {
      call();
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
      RequestStop();
    }
  }

  Held python_;
  std::exception_ptr failure_;  // Guarded by the interpreter's lock.
};

// Gives the signal that has come, or 0, and what `work` said of it.
nb::tuple Stoppable(nb::handle python, bool in_main_thread,
                    c10::function_ref<absl::Status(const Watcher&)> work) {
  Forwarder forwarder(python);
  const Watcher watcher = forwarder.AsWatcher();
  absl::Status status;
  int signal = 0;
  {
    const nb::gil_scoped_release unlocked;
    const HostSettings settings;
    // Python then raises KeyboardInterrupt in whatever code of the user's is
    // stuck.
    const BorrowedStopSignals signals(
        in_main_thread, in_main_thread ? PyErr_SetInterrupt : +[] {});
    status = Catching([&] { return work(watcher); });
    signal = ReceivedSignal();
  }
  forwarder.RaiseAnyFailure();
  if (signal == 0) OrThrow(status);
  return nb::make_tuple(signal, ToText(status.message()));
}

nb::tuple TrainForPython(const Args& config, nb::handle python,
                         bool in_main_thread) {
  return Stoppable(python, in_main_thread, [&](const Watcher& watcher) {
    return TrainAsGuest(config, watcher);
  });
}

// Leaves the JSON in the watcher's `result`.
nb::tuple EvaluateForPython(const std::filesystem::path& run,
                            const std::vector<std::string>& overrides,
                            std::optional<uint64_t> seed,
                            const std::string& against,
                            const std::string& video, nb::handle python,
                            bool in_main_thread) {
  std::string json;
  const nb::tuple end =
      Stoppable(python, in_main_thread, [&](const Watcher& watcher) {
        json = RecordAsJson(
            ScoreRun(TrainedRun(run, overrides), {seed, against}, video,
                     watcher.screen,
                     [] {
                       if (ReceivedSignal() != 0)
                         OrThrow(absl::CancelledError("interrupted"));
                     }),
            -1);
        return absl::OkStatus();
      });
  python.attr("result") = json;
  return end;
}

// `config_with` takes a list of overrides.
nb::tuple SweepForPython(nb::handle config_with,
                         const std::vector<std::string>& varied,
                         int64_t samples, int jobs,
                         const std::filesystem::path& out, nb::handle python,
                         bool in_main_thread) {
  const auto config_of = [config_with](std::span<const std::string> overrides) {
    return InPython([&] {
      return nb::cast<Args>(
          config_with(std::vector(overrides.begin(), overrides.end())));
    });
  };
  return Stoppable(python, in_main_thread, [&](const Watcher& watcher) {
    return RunSweep({varied, samples, jobs, out, config_of, watcher.screen})
        .status();
  });
}

int CommandLineForPython(const std::vector<nb::bytes>& given) {
  std::vector<std::string> words;
  words.reserve(given.size());
  for (const nb::bytes& word : given) words.emplace_back(word.c_str());
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  const nb::gil_scoped_release unlocked;
  return RunCommandLine(static_cast<int>(words.size()), pointers.data());
}

void SetPythonAsHost(const std::vector<std::string>& command,
                     const std::filesystem::path& library,
                     const std::map<std::string, std::string>& variables) {
  SetInterpreter(
      {.command = command,
       .interpreter = command.at(0),
       .library = library,
       .variables = variables,
       .checksum = [](const std::string& id, const std::string& code) {
         return InPython([&] {
           return nb::cast<uint32_t>(
               Imported("tandem._sources", "checksum")(id, code));
         });
       }});
}

}  // namespace

void BindTraining(nb::module_& module) {
  module.def("train", TrainForPython)
      .def("evaluate", EvaluateForPython, nb::arg(), nb::arg(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg())
      .def("sweep", SweepForPython)
      .def("request_stop", RequestStop)
      .def("command_line", CommandLineForPython)
      .def("set_host", SetPythonAsHost);
}

}  // namespace tandem::internal::python

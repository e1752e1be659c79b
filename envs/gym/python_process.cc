#include "tandem/envs/gym/python_process.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tandem/base/interpreter.h"
#include "tandem/base/status.h"
#include "tandem/base/text.h"

namespace tandem::internal {
namespace {

// By the name of the file.
const std::map<std::string, std::string>& PythonSources() {
  static const auto* const sources = new std::map<std::string, std::string>{
#include "envs/gym/python_sources.inc"
  };
  return *sources;
}

}  // namespace

PythonProcess::PythonProcess(std::string_view id, const Args& args)
    : id_(id),
      timeout_s_(args.Get(kTimeoutOption, 300.0, {.min = 0.001, .max = 1e9})) {
  // A host's own path stays out of the config, which other machines read too.
  const std::optional<Interpreter> host = CurrentInterpreter();
  std::string program = args.Get(kProgramOption, host ? "" : "python3");
  if (program.empty()) program = host ? host->interpreter : "python3";
  try {
    link_ = std::make_unique<ChildLink>([&](int channel) {
      // The order of a set of strings must not differ between processes.
      return WorkerProcess::Run(
          {program, "-u", "-c", PythonSources().at("boot.py")}, {channel},
          {{"PYTHONHASHSEED", "0"}});
    });
  } catch (const StatusError& error) {
    args.Refuse(kProgramOption,
                absl::StrCat("is ", Quoted(program), ": ", error.what(),
                             "; name a Python that has gymnasium"));
  }
  link_->Send(nlohmann::json(PythonSources()).dump(), timeout_s_);
}

std::string PythonProcess::Receive() {
  try {
    return link_->Receive();
  } catch (const ArgError& error) {
    throw ArgError(
        absl::StrCat("cannot make ", Quoted(id_), ": ", error.what()));
  } catch (const StatusError& error) {
    throw StatusError(error.code(),
                      absl::StrCat("the Python worker of ", Quoted(id_),
                                   " failed: ", error.what()));
  }
}

}  // namespace tandem::internal

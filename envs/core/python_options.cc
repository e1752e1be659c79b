#include "tandem/envs/core/python_options.h"

#include <string>
#include <vector>

#include "tandem/base/text.h"

namespace tandem::internal {

PythonOptions ReadPythonOptions(const Args& args) {
  const std::vector<std::string> known = {
      "action_mask", "code", "dicts", "split_vector", "state", "typed_keys"};
  PythonOptions options;
  for (const Args::Entry& entry : args.Given()) {
    const std::string& name = entry.name;
    if (name == "action_mask") {
      options.action_mask = args.Get(name, options.action_mask);
    } else if (name == "split_vector") {
      options.split_vector = args.Get(name, options.split_vector);
    } else if (name == "state") {
      options.state = args.Get(name, options.state);
    } else if (name == "code") {
      options.code = args.Get(name, options.code);
    } else if (name == "dicts") {
      options.dicts = args.GetTexts(name);
    } else if (name == "typed_keys") {
      options.typed_keys = args.GetTexts(name);
    } else if (name == kVideoOption) {
      options.video = args.Get(name, options.video);
    } else if (name == kVideoStepsOption) {
      options.video_steps = args.Get(name, options.video_steps);
    } else {
      args.Refuse(name, "is an unknown key" + Alternatives(name, known));
    }
  }
  return options;
}

}  // namespace tandem::internal

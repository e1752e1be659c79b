// Args as tandem._core.Config.

#include <map>
#include <string>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/paths.h"
#include "tandem/base/status.h"
#include "tandem/python/extension/bindings.h"
#include "tandem/python/extension/crossing.h"
#include "tandem/trainers/config/config_file.h"
#include "tandem/trainers/config/new_defaults.h"
#include "tandem/trainers/config/peek.h"
#include "tandem/trainers/records/run_folder.h"

namespace tandem::internal::python {
namespace {

template <typename T>
T GetOption(const Args& config, const std::string& name, const T& fallback) {
  return config.Get(name, fallback);
}

// In the form that worker/options.py takes.
nb::list EntriesOf(const Args& config) {
  nb::list entries;
  for (const Args::Entry& entry : config.Given()) {
    entries.append(nb::cast(std::map<std::string, nb::object>{
        {"name", ToText(entry.name)},
        {"items", nb::cast(entry.items)},
        {"is_list", nb::bool_(entry.is_list)}}));
  }
  return entries;
}

Args ConfigInFile(const std::string& path,
                  const std::vector<std::string>& overrides) {
  return OrThrow(
      (IsConfigOfRun(path) ? LoadStoredConfig : LoadConfig)(path, overrides));
}

}  // namespace

void BindConfig(nb::module_& module) {
  nb::class_<Args>(module, "Config")
      .def(nb::init<>())
      .def_static("load", ConfigInFile)
      .def_static("is_stored",
                  [](const std::string& path) { return IsConfigOfRun(path); })
      .def("override",
           [](const Args& config, const std::vector<std::string>& overrides) {
             OrThrow(ParseOverrides(overrides, config));
           })
      .def("apply",
           [](const Args& config, const std::string& yaml,
              const std::string& source) {
             OrThrow(ApplyYaml(yaml, source, config));
           })
      .def("set",
           [](Args& config, const std::string& name, const std::string& value) {
             config.Set({.name = name, .items = {value}});
           })
      .def("erase",
           [](Args& config, const std::string& name) { config.Erase(name); })
      .def("add_new_defaults", AddNewDefaults)
      .def("section",
           [](const Args& config, const std::string& name) {
             return config.Section(name);
           })
      .def("peek", Peek)
      .def("path", ReadPath)
      .def("entries", EntriesOf)
      .def("get", GetOption<bool>)
      .def("get", GetOption<int64_t>)
      .def("get", GetOption<double>)
      .def("get", GetOption<std::string>)
      .def("mark_all_read", [](const Args& config) {
        for (const Args::Entry& entry : config.Given()) config.MarkRead(entry);
      });
}

}  // namespace tandem::internal::python

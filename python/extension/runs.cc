// What finished runs and exports hold.

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "nanobind/stl/filesystem.h"
#include "nanobind/stl/unique_ptr.h"
#include "tandem/base/status.h"
#include "tandem/envs/exported_policy.h"
#include "tandem/python/extension/bindings.h"
#include "tandem/python/extension/crossing.h"
#include "tandem/python/extension/host_settings.h"
#include "tandem/tensordict/files.h"
#include "tandem/trainers/doctor/catalogue.h"
#include "tandem/trainers/sweep/compare.h"
#include "tandem/trainers/trained/export_run.h"
#include "tandem/trainers/trained/saved_weights.h"

namespace tandem::internal::python {

void BindRuns(nb::module_& module) {
  namespace fs = std::filesystem;
  const nb::call_guard<nb::gil_scoped_release, PlainTorch> unlocked;
  module
      .def(
          "export",
          [](const fs::path& run, const std::vector<std::string>& overrides,
             const fs::path& out, bool with_onnx) {
            ExportRun(TrainedRun(run, overrides), out, with_onnx);
          },
          unlocked)
      .def("best_of", BestPolicyOf)
      .def(
          "compare",
          [](const std::vector<fs::path>& runs, const fs::path& page) {
            CompareRuns(runs, page);
          },
          unlocked)
      .def(
          "catalogue", [] { return Catalogue::OfThisProgram().AsJson(""); },
          unlocked)
      .def("load_tensors",
           [](const fs::path& path) { return ToDict(OrThrow(Load(path))); });
  nb::class_<ExportedPolicy>(module, "Policy")
      .def_static(
          "load",
          [](const fs::path& folder, int64_t batch) {
            return OrThrow(ExportedPolicy::Load(folder, batch));
          },
          unlocked)
      .def("specs", [](const ExportedPolicy& policy) { return policy.specs(); })
      .def("act", [](ExportedPolicy& policy, nb::handle observation,
                     const at::Tensor& is_init, bool deterministic) {
        const PlainTorch plain;
        return ToDict(
            policy.Act(FromDict(observation, is_init.sizes()), is_init,
                       {.actions = deterministic ? ActionMode::kDeterministic
                                                 : ActionMode::kSample}));
      });
}

}  // namespace tandem::internal::python

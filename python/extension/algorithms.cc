#include <memory>
#include <string>
#include <vector>

#include "tandem/base/interpreter.h"
#include "tandem/python/extension/bindings.h"
#include "tandem/python/extension/calls.h"
#include "tandem/python/extension/models.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal::python {
namespace {

// Python may keep this after the run, whose group is then gone.
struct LearnersHandle {
  std::weak_ptr<const Learners> learners;

  void Sum(const at::Tensor& tensor) const {
    const std::shared_ptr<const Learners> own = learners.lock();
    TORCH_CHECK(own != nullptr, "the run of this learner is over");
    own->Sum(tensor);
  }
};

// Runs a tandem._algorithms.AlgorithmAdapter.
class PythonAlgorithm final : public Algorithm {
 public:
  explicit PythonAlgorithm(const AlgorithmInputs& inputs)
      : learners_(std::make_shared<Learners>(inputs.learners)),
        adapter_(InPython([&] {
          return Held(Imported("tandem._algorithms", "AlgorithmAdapter")(
              inputs.config, inputs.specs, ToPair(inputs.model),
              LearnersHandle{learners_}, learners_->rank(), learners_->count(),
              inputs.own_envs, inputs.decay_frames));
        })) {}

  // The trainer has seeded torch's generators from the stream.
  Metrics Update(const Round& round, Rng& /*rng*/) override {
    return InPython([&] {
      return nb::cast<Metrics>(adapter_.Call("update", ToDict(round.rollout),
                                             round.rollout.batch_size().vec(),
                                             round.frames_before));
    });
  }

  std::vector<Key> RolloutKeys() const override {
    return InPython([this] {
      const auto names = nb::cast<std::vector<std::vector<std::string>>>(
          adapter_.Call("rollout_keys"));
      return std::vector<Key>(names.begin(), names.end());
    });
  }

  TensorDict Save() const override {
    return InPython([this] { return FromDict(adapter_.Call("save"), {}); });
  }
  void Load(const TensorDict& state) override {
    InPython([&] { adapter_.Call("load", ToDict(state)); });
  }

 private:
  std::shared_ptr<const Learners> learners_;
  Held adapter_;
};

}  // namespace

void BindAlgorithms(nb::module_& module) {
  nb::class_<LearnersHandle>(module, "Learners")
      .def("sum", &LearnersHandle::Sum,
           nb::call_guard<nb::gil_scoped_release>());
  module.def("algorithm_ids", AlgorithmIds);
  RegisterAlgorithm<PythonAlgorithm>(kPythonPrefix);
}

}  // namespace tandem::internal::python

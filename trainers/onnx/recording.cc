#include "tandem/trainers/onnx/recording.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <optional>
#include <utility>

namespace tandem::internal::onnx {
namespace {

thread_local Recording* current_recording = nullptr;

bool IsComposite(const at::RecordFunction& function) {
  const std::optional<c10::OperatorName> name = function.operator_name();
  const std::optional<c10::OperatorHandle> found =
      name ? c10::Dispatcher::singleton().findOp(*name) : std::nullopt;
  return found && found->hasKernelForDispatchKey(
                      c10::DispatchKey::CompositeImplicitAutograd);
}

}  // namespace

Recording::Recording()
    : callback_(at::addThreadLocalCallback(
          at::RecordFunctionCallback(OnStart, OnEnd)
              .needsInputs(true)
              .needsOutputs(true)
              .scopes({at::RecordScope::FUNCTION}))) {
  current_recording = this;
}

Recording::~Recording() {
  at::removeCallback(callback_);
  current_recording = nullptr;
}

Recording* Recording::Current() { return current_recording; }

std::vector<at::Tensor> Recording::AsOneCall(
    std::string name, const std::vector<at::Tensor>& inputs,
    c10::function_ref<std::vector<at::Tensor>()> run, Fragment fragment) {
  Open& open = open_.emplace_back();
  open.call.name = std::move(name);
  open.call.inputs.assign(inputs.begin(), inputs.end());
  open.call.fragment = std::move(fragment);
  std::vector<at::Tensor> outputs = run();
  Close({outputs.begin(), outputs.end()});
  return outputs;
}

std::unique_ptr<at::ObserverContext> Recording::OnStart(
    const at::RecordFunction& function) {
  // libtorch hands a thread's callbacks on to the threads that help it.
  if (current_recording == nullptr) return nullptr;
  std::vector<Open>& all = current_recording->open_;
  const bool kept = all.back().keeps_inner;
  Open& open = all.emplace_back();
  if (!kept) return nullptr;
  open.call.name = function.name();
  open.call.inputs.assign(function.inputs().begin(), function.inputs().end());
  open.keeps_inner = IsComposite(function);
  return nullptr;
}

void Recording::OnEnd(const at::RecordFunction& function,
                      at::ObserverContext* /*context*/) {
  if (current_recording != nullptr)
    current_recording->Close(function.outputs());
}

void Recording::Close(std::vector<c10::IValue> outputs) {
  Call call = std::move(open_.back().call);
  open_.pop_back();
  call.outputs = std::move(outputs);
  if (open_.back().keeps_inner)
    open_.back().call.inner.push_back(std::move(call));
}

}  // namespace tandem::internal::onnx

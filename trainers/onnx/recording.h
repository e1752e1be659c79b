#ifndef TANDEM_TRAINERS_ONNX_RECORDING_H_
#define TANDEM_TRAINERS_ONNX_RECORDING_H_

#include <ATen/core/ivalue.h>
#include <ATen/record_function.h>
#include <c10/core/impl/LocalDispatchKeySet.h>
#include <c10/util/FunctionRef.h>

#include <memory>
#include <string>
#include <vector>

#include "tandem/trainers/onnx/graph.h"

namespace tandem::internal::onnx {

// One call of an operator.
struct Call {
  // Such as "aten::add", for any overload.
  std::string name;
  // With all defaults.
  std::vector<c10::IValue> inputs;
  std::vector<c10::IValue> outputs;
  // If it is defined by other operators: their calls.
  std::vector<Call> inner;
  // Set if it is no operator, but a module that translates itself.
  Fragment fragment;
};

// While it lives, it notes the operators that this thread calls, and keeps
// Tandem's own kernels from going round them.
class Recording {
 public:
  Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // This thread's, or null.
  static Recording* Current();

  // Notes all that `run` does as one call, which `fragment` translates.
  std::vector<at::Tensor> AsOneCall(
      std::string name, const std::vector<at::Tensor>& inputs,
      c10::function_ref<std::vector<at::Tensor>()> run, Fragment fragment);

  std::vector<Call> Take() { return std::move(open_.front().call.inner); }

 private:
  struct Open {
    Call call;
    bool keeps_inner = false;
  };

  static std::unique_ptr<at::ObserverContext> OnStart(
      const at::RecordFunction& function);
  static void OnEnd(const at::RecordFunction& function,
                    at::ObserverContext* context);
  void Close(std::vector<c10::IValue> outputs);

  c10::impl::IncludeDispatchKeyGuard not_plain_{c10::DispatchKey::Tracer};
  at::RecordFunctionGuard enabled_;
  at::CallbackHandle callback_;
  // The whole recording, and then the calls under way, outermost first.
  std::vector<Open> open_ = {{.keeps_inner = true}};
};

}  // namespace tandem::internal::onnx

#endif  // TANDEM_TRAINERS_ONNX_RECORDING_H_

// ATen's operators in ONNX's.

#ifndef TANDEM_TRAINERS_ONNX_OPERATORS_H_
#define TANDEM_TRAINERS_ONNX_OPERATORS_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tandem/trainers/onnx/translator.h"

namespace tandem::internal::onnx {

// One call, while it is translated.
struct Site {
  const Call& call;
  Translator& translator;
  Graph& graph = translator.graph();

  const c10::IValue& operator[](size_t i) const { return call.inputs.at(i); }
  const at::Tensor& tensor(size_t i) const {
    return call.inputs.at(i).toTensor();
  }
  const at::Tensor& result() const { return call.outputs.at(0).toTensor(); }
  // Whether that argument is neither None nor an undefined tensor.
  bool has(size_t i) const {
    return i < call.inputs.size() && !call.inputs[i].isNone() &&
           (!call.inputs[i].isTensor() || tensor(i).defined());
  }

  // A tensor argument in its own dtype.
  Value Own(size_t i) const {
    return translator.Operand(tensor(i), tensor(i).scalar_type());
  }
};

// Gives a value for each tensor among the outputs, in any dtype; or none, if it
// cannot translate such a call.
using Rule = std::function<std::vector<Value>(const Site&)>;
// By the operator's name without "aten::".
using Rules = std::map<std::string, Rule>;

// Runtimes have arithmetic for few dtypes. This is one of them that holds all
// values of `dtype`.
inline at::ScalarType Wide(at::ScalarType dtype) {
  return at::isFloatingType(dtype) ? at::promoteTypes(dtype, at::kFloat)
                                   : at::kLong;
}

// Each is in a file of its own.
Rules ShapeRules();
Rules ArithmeticRules();
Rules LayerRules();

// As a Rule, for the operator of this name.
std::vector<Value> Translated(const std::string& name, const Call& call,
                              Translator& translator);

}  // namespace tandem::internal::onnx

#endif  // TANDEM_TRAINERS_ONNX_OPERATORS_H_

#include "tandem/trainers/onnx/translator.h"

#include <ATen/ScalarOps.h>

#include <algorithm>

#include "tandem/base/args.h"
#include "tandem/trainers/onnx/operators.h"

namespace tandem::internal::onnx {
namespace {

std::vector<at::Tensor> TensorsAmong(const std::vector<c10::IValue>& values) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : values) {
    value.visit([&](const c10::IValue& part) {
      if (part.isTensor()) tensors.push_back(part.toTensor());
      return false;
    });
  }
  return tensors;
}

bool HasEqualRows(const at::Tensor& tensor) {
  return tensor.dim() > 0 && tensor.size(0) > 0 &&
         tensor.equal(tensor.slice(0, 0, 1).expand_as(tensor));
}

bool ReadsValuesBack(const std::string& name) {
  return name == "aten::item" || name == "aten::_local_scalar_dense" ||
         name == "aten::is_nonzero" || name == "aten::equal" ||
         name == "aten::allclose";
}

// These take only the shape or the dtype from a tensor other than the first.
bool FollowsItsFirst(const std::string& name) {
  return name.ends_with("_as") || name == "aten::to";
}

// And these from all.
bool MakesAConstant(const std::string& name) {
  return (name.ends_with("_like") && !name.starts_with("aten::rand")) ||
         name.starts_with("aten::new_");
}

}  // namespace

Value Translator::AddInput(const std::string& name, const at::Tensor& example) {
  graph_.SetOrigin("the input " + name);
  const Value value = graph_.Input(name, example);
  Bind({example}, {value});
  return value;
}

bool Translator::IsTraced(const c10::IValue& given) const {
  return given.isTensor() && traced_.contains(given.unsafeToTensorImpl());
}

Value Translator::Operand(const c10::IValue& given, at::ScalarType dtype) {
  if (IsTraced(given))
    return graph_.Cast(traced_.at(given.unsafeToTensorImpl()).second, dtype);
  return graph_.Constant((given.isTensor()
                              ? given.toTensor()
                              : c10::scalar_to_tensor(given.toScalar()))
                             .to(dtype));
}

Value Translator::Broadcast(const c10::IValue& given, at::ScalarType dtype,
                            int64_t dims) {
  if (given.isTensor() && !IsTraced(given) && given.toTensor().dim() == dims &&
      HasEqualRows(given.toTensor()))
    return Operand(given.toTensor().slice(0, 0, 1), dtype);
  return Operand(given, dtype);
}

Value Translator::WithRows(const at::Tensor& tensor) {
  if (!IsTraced(tensor) && HasEqualRows(tensor) && tensor.size(0) == rows_)
    return graph_.Repeated(tensor);
  return Operand(tensor, tensor.scalar_type());
}

void Translator::Bind(const std::vector<at::Tensor>& tensors,
                      const std::vector<Value>& values) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    traced_.insert_or_assign(
        tensors[i].unsafeGetTensorImpl(),
        std::pair(tensors[i],
                  graph_.Cast(values.at(i), tensors[i].scalar_type())));
  }
}

void Translator::Refuse(const std::vector<at::Tensor>& tensors,
                        const std::string& reason) {
  const size_t node = graph_.AddRefusal(reason);
  for (const at::Tensor& tensor : tensors)
    Bind({tensor}, {{node, tensor.scalar_type()}});
}

void Translator::RefuseAliases(const at::Tensor& tensor,
                               const std::string& name) {
  std::vector<at::Tensor> aliases;
  for (const auto& [address, entry] : traced_) {
    if (entry.first.is_alias_of(tensor) && !entry.first.is_same(tensor))
      aliases.push_back(entry.first);
  }
  Refuse(aliases, name + " writes into a view of a tensor that is used later");
}

void Translator::Translate(const std::vector<Call>& calls) {
  for (const Call& call : calls) Translate(call);
}

void Translator::Translate(const Call& call) {
  const std::vector<at::Tensor> inputs = TensorsAmong(call.inputs);
  const std::vector<at::Tensor> outputs = TensorsAmong(call.outputs);
  const auto is_traced = [this](const at::Tensor& tensor) {
    return IsTraced(tensor);
  };
  if (std::ranges::none_of(inputs, is_traced) || MakesAConstant(call.name) ||
      (FollowsItsFirst(call.name) && !call.fragment && !IsTraced(inputs[0])))
    return;
  if (ReadsValuesBack(call.name)) {
    throw ArgError("the model or a transform reads a value back with " +
                   call.name + ", and may branch on it");
  }
  graph_.SetOrigin(call.name);
  if (call.fragment) {
    std::vector<Value> operands;
    operands.reserve(inputs.size());
    for (const at::Tensor& input : inputs) operands.push_back(WithRows(input));
    const size_t node =
        graph_.AddFragment(operands, outputs.size(), call.fragment);
    for (size_t i = 0; i < outputs.size(); ++i)
      Bind({outputs[i]}, {{node, outputs[i].scalar_type(), i}});
    return;
  }
  const bool in_place = call.name.ends_with('_');
  if (in_place && !IsTraced(inputs[0])) {
    throw ArgError(
        call.name +
        " writes into a tensor that does not come from the observation");
  }
  const std::vector<Value> values = Translated(
      call.name.substr(0, call.name.size() - (in_place ? 1 : 0)), call, *this);
  const std::string refusal =
      "Tandem cannot translate this use of the operator " + call.name;
  if (!values.empty()) {
    Bind(outputs, values);
  } else {
    Translate(call.inner);
    if (!std::ranges::all_of(outputs, is_traced) ||
        (in_place && call.inner.empty()))
      Refuse(outputs, refusal);
  }
  if (in_place) RefuseAliases(inputs[0], call.name);
}

}  // namespace tandem::internal::onnx

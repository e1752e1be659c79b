#include "tandem/trainers/onnx/operators.h"

namespace tandem::internal::onnx {

std::vector<Value> Translated(const std::string& name, const Call& call,
                              Translator& translator) {
  static const auto* const rules = [] {
    auto* all = new Rules;
    for (const Rules& some : {ShapeRules(), ArithmeticRules(), LayerRules()}) {
      for (const auto& [own, rule] : some) all->emplace("aten::" + own, rule);
    }
    return all;
  }();
  const auto found = rules->find(name);
  return found == rules->end() ? std::vector<Value>()
                               : found->second({call, translator});
}

}  // namespace tandem::internal::onnx

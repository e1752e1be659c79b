#ifndef TANDEM_TRAINERS_ONNX_TRANSLATOR_H_
#define TANDEM_TRAINERS_ONNX_TRANSLATOR_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tandem/trainers/onnx/graph.h"
#include "tandem/trainers/onnx/recording.h"

namespace tandem::internal::onnx {

// Turns recorded calls into nodes. A tensor is traced if it depends on an input
// of the graph; any other is a constant.
class Translator {
 public:
  // The graph must outlive it. The tensors have `rows` in their batch dim.
  Translator(Graph& graph, int64_t rows) : graph_(graph), rows_(rows) {}

  Graph& graph() const { return graph_; }

  Value AddInput(const std::string& name, const at::Tensor& example);
  // Throws ArgError if Python or C++ code reads a traced value, since the graph
  // would then hold only the branch that the example took.
  void Translate(const std::vector<Call>& calls);

  bool IsTraced(const c10::IValue& given) const;
  // Of a tensor or a number.
  Value Operand(const c10::IValue& given, at::ScalarType dtype);
  // Likewise for an operator that broadcasts to `dims`, where a constant needs
  // no row for each of the batch.
  Value Broadcast(const c10::IValue& given, at::ScalarType dtype, int64_t dims);
  // Likewise where it does need them.
  Value WithRows(const at::Tensor& tensor);

 private:
  void Translate(const Call& call);
  void Bind(const std::vector<at::Tensor>& tensors,
            const std::vector<Value>& values);
  void Refuse(const std::vector<at::Tensor>& tensors,
              const std::string& reason);
  // For an operator that has written into `tensor`.
  void RefuseAliases(const at::Tensor& tensor, const std::string& name);

  Graph& graph_;
  int64_t rows_;
  // The tensors are kept, so that their addresses stay theirs.
  std::map<const c10::TensorImpl*, std::pair<at::Tensor, Value>> traced_;
};

}  // namespace tandem::internal::onnx

#endif  // TANDEM_TRAINERS_ONNX_TRANSLATOR_H_

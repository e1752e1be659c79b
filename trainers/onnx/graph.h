#ifndef TANDEM_TRAINERS_ONNX_GRAPH_H_
#define TANDEM_TRAINERS_ONNX_GRAPH_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tandem::internal::onnx {

inline constexpr int64_t kOpset = 18;

// Gives a GraphProto of nodes and initializers that compute the outputs of
// these names from the inputs of these. An output that is not needed has no
// name. Its own names start with `prefix`.
using Fragment = std::function<std::string(
    const std::vector<std::string>& inputs,
    const std::vector<std::string>& outputs, const std::string& prefix)>;

// An output of a node.
struct Value {
  size_t node;
  at::ScalarType dtype;
  size_t output = 0;

  bool operator==(const Value&) const = default;
};

// An ONNX graph whose inputs and outputs all have a batch dim first. Equal
// nodes are one, and only those that its outputs need are written.
class Graph {
 public:
  using Attributes =
      std::map<std::string, std::variant<int64_t, float, std::vector<int64_t>>>;

  // Both take the shape and the dtype from the example.
  Value Input(const std::string& name, const at::Tensor& example);
  void Output(const std::string& name, const Value& value,
              const at::Tensor& example);

  Value Constant(const at::Tensor& tensor);
  Value Integers(at::IntArrayRef numbers);
  // The result has the dtype of the first input, unless another is given.
  Value Add(const std::string& op, const std::vector<Value>& inputs,
            const Attributes& attributes = {},
            std::optional<at::ScalarType> dtype = std::nullopt);
  Value Cast(const Value& value, at::ScalarType dtype);
  // Both return the node. The second is an error only if an output needs it.
  size_t AddFragment(const std::vector<Value>& inputs, size_t outputs,
                     Fragment fragment);
  size_t AddRefusal(std::string reason);

  // This one's first row, once for each row of the batch.
  Value Repeated(const at::Tensor& tensor);

  // Whether the outputs so far depend on an input.
  bool Needs(const Value& input) const;

  // What it stands for, in messages about the nodes added from now on.
  void SetOrigin(std::string origin) { origin_ = std::move(origin); }
  // The origin of the first needed node that the other graph does not have too.
  std::optional<std::string> FirstDifference(const Graph& other) const;

  // A ModelProto. Throws ArgError for a refusal.
  std::string ToModel(const std::map<std::string, std::string>& metadata) const;

 private:
  struct Node {
    enum class Kind : uint8_t {
      kInput,
      kConstant,
      kOperator,
      kFragment,
      kRefusal,
      kRows
    };

    Kind kind;
    // An input's name, an operator's type, or the reason of a refusal.
    std::string text;
    // The fields of its proto but for names.
    std::string fields;
    std::vector<Value> inputs;
    size_t outputs = 1;
    Fragment fragment;
    std::string origin;
  };

  struct Result {
    std::string name;
    Value value;
    std::string fields;
  };

  size_t Append(Node node);
  // For each node, which of its outputs are needed; empty if none.
  std::vector<std::vector<bool>> Needed() const;
  std::string NameOf(const Value& value) const;
  void CheckNames(const std::vector<std::vector<bool>>& needed) const;

  std::vector<Node> nodes_;
  std::vector<Result> results_;
  std::string origin_;
};

}  // namespace tandem::internal::onnx

#endif  // TANDEM_TRAINERS_ONNX_GRAPH_H_

#include "tandem/trainers/onnx/graph.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"
#include "tandem/base/proto_writer.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/layout/plain_tensor.h"

namespace tandem::internal::onnx {
namespace {

// The numbers of fields in onnx.proto.
enum ModelField : uint8_t {
  kIrVersion = 1,
  kProducer = 2,
  kGraph = 7,
  kOpsetImport = 8,
  kMetadata = 14
};
enum GraphField : uint8_t {
  kNode = 1,
  kGraphName = 2,
  kInitializer = 5,
  kGraphInput = 11,
  kGraphOutput = 12
};
enum NodeField : uint8_t {
  kNodeInput = 1,
  kNodeOutput = 2,
  kOpType = 4,
  kAttribute = 5
};
enum AttributeField : uint8_t {
  kAttributeName = 1,
  kOneFloat = 2,
  kOneInt = 3,
  kInts = 8,
  kAttributeType = 20
};
enum TensorField : uint8_t {
  kDims = 1,
  kDataType = 2,
  kTensorName = 8,
  kRawData = 9
};
enum ValueInfoField : uint8_t { kValueName = 1, kValueType = 2 };

// The one that came with the opset.
constexpr int64_t kIrOfOpset = 8;

int64_t DataType(at::ScalarType dtype) {
  static const auto* const types = new std::map<at::ScalarType, int64_t>{
      {at::kFloat, 1},    {at::kByte, 2},    {at::kChar, 3},
      {at::kUInt16, 4},   {at::kShort, 5},   {at::kInt, 6},
      {at::kLong, 7},     {at::kBool, 9},    {at::kHalf, 10},
      {at::kDouble, 11},  {at::kUInt32, 12}, {at::kUInt64, 13},
      {at::kBFloat16, 16}};
  if (!types->contains(dtype))
    throw ArgError(c10::str("ONNX has no dtype ", dtype));
  return types->at(dtype);
}

std::string TypeField(const at::Tensor& example) {
  // TensorShapeProto, whose dims each have a value (1) or a name (2).
  ProtoWriter shape;
  shape.Nested(1, ProtoWriter().Bytes(2, "batch"));
  for (const int64_t size : example.sizes().slice(1))
    shape.Nested(1, ProtoWriter().Integer(1, size));
  // TypeProto, with a tensor's element type and shape.
  return std::string(
      ProtoWriter()
          .Nested(kValueType,
                  ProtoWriter().Nested(
                      1, ProtoWriter()
                             .Integer(1, DataType(example.scalar_type()))
                             .Nested(2, shape)))
          .bytes());
}

std::string AttributeFields(const Graph::Attributes& attributes) {
  ProtoWriter fields;
  for (const auto& [name, value] : attributes) {
    ProtoWriter one;
    one.Bytes(kAttributeName, name);
    if (const auto* number = std::get_if<float>(&value)) {
      one.Fixed(kOneFloat, *number).Integer(kAttributeType, 1);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      one.Integer(kOneInt, *integer).Integer(kAttributeType, 2);
    } else {
      for (const int64_t item : std::get<std::vector<int64_t>>(value))
        one.Integer(kInts, item);
      one.Integer(kAttributeType, 7);
    }
    fields.Nested(kAttribute, one);
  }
  return std::string(fields.bytes());
}

}  // namespace

size_t Graph::Append(Node node) {
  const auto equal = std::ranges::find_if(nodes_, [&](const Node& other) {
    return other.kind == node.kind && other.text == node.text &&
           other.inputs == node.inputs && other.fields == node.fields;
  });
  if (equal != nodes_.end() && (node.kind == Node::Kind::kConstant ||
                                node.kind == Node::Kind::kOperator))
    return equal - nodes_.begin();
  node.origin = origin_;
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

Value Graph::Input(const std::string& name, const at::Tensor& example) {
  return {Append({Node::Kind::kInput, name, TypeField(example)}),
          example.scalar_type()};
}

void Graph::Output(const std::string& name, const Value& value,
                   const at::Tensor& example) {
  results_.push_back({name, value, TypeField(example)});
}

Value Graph::Constant(const at::Tensor& tensor) {
  const at::Tensor own = tensor.detach().contiguous();
  ProtoWriter fields;
  for (const int64_t size : own.sizes()) fields.Integer(kDims, size);
  fields.Integer(kDataType, DataType(own.scalar_type()))
      .Bytes(kRawData, BytesOf(own));
  return {Append({Node::Kind::kConstant, "", std::string(fields.bytes())}),
          own.scalar_type()};
}

Value Graph::Integers(at::IntArrayRef numbers) {
  return Constant(at::tensor(numbers, at::kLong));
}

Value Graph::Add(const std::string& op, const std::vector<Value>& inputs,
                 const Attributes& attributes,
                 std::optional<at::ScalarType> dtype) {
  return {
      Append({Node::Kind::kOperator, op, AttributeFields(attributes), inputs}),
      dtype.value_or(inputs.at(0).dtype)};
}

Value Graph::Cast(const Value& value, at::ScalarType dtype) {
  return value.dtype == dtype
             ? value
             : Add("Cast", {value}, {{"to", DataType(dtype)}}, dtype);
}

size_t Graph::AddFragment(const std::vector<Value>& inputs, size_t outputs,
                          Fragment fragment) {
  return Append(
      {Node::Kind::kFragment, "", "", inputs, outputs, std::move(fragment)});
}

size_t Graph::AddRefusal(std::string reason) {
  return Append({Node::Kind::kRefusal, std::move(reason)});
}

Value Graph::Repeated(const at::Tensor& tensor) {
  const Value rows = {Append({Node::Kind::kRows, "Shape",
                              AttributeFields({{"end", int64_t{1}}})}),
                      at::kLong};
  const Value shape = Add("Concat", {rows, Integers(tensor.sizes().slice(1))},
                          {{"axis", int64_t{0}}});
  return Add("Expand", {Constant(tensor.slice(0, 0, 1)), shape});
}

std::vector<std::vector<bool>> Graph::Needed() const {
  std::vector<std::vector<bool>> needed(nodes_.size());
  const auto need = [&](const Value& value) {
    needed[value.node].resize(nodes_[value.node].outputs);
    needed[value.node][value.output] = true;
  };
  for (const Result& result : results_) need(result.value);
  for (size_t i = nodes_.size(); i-- > 0;) {
    if (!needed[i].empty()) std::ranges::for_each(nodes_[i].inputs, need);
  }
  return needed;
}

bool Graph::Needs(const Value& input) const {
  return !Needed()[input.node].empty();
}

std::optional<std::string> Graph::FirstDifference(const Graph& other) const {
  const auto kept = [](const Graph& graph) {
    std::vector<const Node*> nodes;
    for (size_t i = 0; const std::vector<bool>& outputs : graph.Needed()) {
      if (!outputs.empty()) nodes.push_back(&graph.nodes_[i]);
      ++i;
    }
    return nodes;
  };
  const std::vector<const Node*> own = kept(*this);
  const std::vector<const Node*> others = kept(other);
  const auto [mine, theirs] =
      std::ranges::mismatch(own, others, [](const Node* a, const Node* b) {
        return a->kind == b->kind && a->text == b->text &&
               a->fields == b->fields;
      });
  if (mine != own.end()) return (*mine)->origin;
  if (theirs != others.end()) return (*theirs)->origin;
  return std::nullopt;
}

std::string Graph::NameOf(const Value& value) const {
  const Node& node = nodes_[value.node];
  return node.kind == Node::Kind::kInput
             ? node.text
             : absl::StrCat("_value", value.node, "_", value.output);
}

void Graph::CheckNames(const std::vector<std::vector<bool>>& needed) const {
  std::set<std::string> names;
  const auto claim = [&](const std::string& name) {
    if (!names.insert(name).second) {
      throw ArgError("two of its inputs and outputs would be named " +
                     Quoted(name));
    }
  };
  for (size_t i = 0; i < nodes_.size(); ++i) {
    if (needed[i].empty()) continue;
    if (nodes_[i].kind == Node::Kind::kRefusal) throw ArgError(nodes_[i].text);
    if (nodes_[i].kind == Node::Kind::kInput) claim(nodes_[i].text);
  }
  if (names.empty())
    throw ArgError("its actions do not depend on any observation");
  for (const Result& result : results_) claim(result.name);
}

std::string Graph::ToModel(
    const std::map<std::string, std::string>& metadata) const {
  const std::vector<std::vector<bool>> needed = Needed();
  CheckNames(needed);
  ProtoWriter graph;
  graph.Bytes(kGraphName, "policy");
  std::string any_input;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    if (needed[i].empty()) continue;
    const Node& node = nodes_[i];
    std::vector<std::string> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(),
                           std::bind_front(&Graph::NameOf, this));
    std::vector<std::string> outputs(node.outputs);
    for (size_t k = 0; k < outputs.size(); ++k)
      outputs[k] = needed[i][k] ? NameOf({.node = i, .output = k}) : "";
    ProtoWriter own;
    own.Merge(node.fields);
    if (node.kind == Node::Kind::kInput) {
      any_input = node.text;
      graph.Nested(kGraphInput, own.Bytes(kValueName, node.text));
    } else if (node.kind == Node::Kind::kConstant) {
      graph.Nested(kInitializer, own.Bytes(kTensorName, outputs[0]));
    } else if (node.kind == Node::Kind::kFragment) {
      graph.Merge(
          node.fragment(inputs, outputs, absl::StrCat("_module", i, "_")));
    } else {
      if (node.kind == Node::Kind::kRows) inputs = {any_input};
      for (const std::string& input : inputs) own.Bytes(kNodeInput, input);
      graph.Nested(
          kNode, own.Bytes(kNodeOutput, outputs[0]).Bytes(kOpType, node.text));
    }
  }
  for (const auto& [name, value, fields] : results_) {
    graph
        .Nested(kNode, ProtoWriter()
                           .Bytes(kNodeInput, NameOf(value))
                           .Bytes(kNodeOutput, name)
                           .Bytes(kOpType, "Identity"))
        .Nested(kGraphOutput,
                ProtoWriter().Bytes(kValueName, name).Merge(fields));
  }
  ProtoWriter model;
  model.Integer(kIrVersion, kIrOfOpset)
      .Bytes(kProducer, "tandem")
      .Nested(kGraph, graph)
      .Nested(kOpsetImport, ProtoWriter().Bytes(1, "").Integer(2, kOpset));
  for (const auto& [key, value] : metadata)
    model.Nested(kMetadata, ProtoWriter().Bytes(1, key).Bytes(2, value));
  return std::string(model.bytes());
}

}  // namespace tandem::internal::onnx

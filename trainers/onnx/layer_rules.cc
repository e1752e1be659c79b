// The layers of networks, and resizing.

#include <ATen/ops/_upsample_bilinear2d_aa.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/ones.h>

#include <numbers>
#include <vector>

#include "tandem/trainers/onnx/operators.h"

namespace tandem::internal::onnx {
namespace {

std::vector<Value> Linear(const Site& site) {
  if (site.translator.IsTraced(site[1]) || site.tensor(1).dim() != 2) return {};
  const Value product = site.graph.Add(
      "MatMul", {site.Own(0), site.graph.Constant(site.tensor(1).t())});
  return {site.has(2) ? site.graph.Add("Add", {product, site.Own(2)})
                      : product};
}

std::vector<Value> Product(const Site& site) {
  return {site.graph.Add("MatMul", {site.Own(0), site.Own(1)})};
}

// ATen takes one number for all `dims` too.
std::vector<int64_t> ForEachDim(const c10::IValue& given, int64_t dims) {
  std::vector<int64_t> numbers = given.toIntVector();
  numbers.resize(dims, numbers.at(0));
  return numbers;
}

// From the arguments at these positions.
Graph::Attributes Window(const Site& site, size_t stride, size_t padding,
                         size_t dilation) {
  const int64_t dims = site.result().dim() - 2;
  const std::vector<int64_t> before = ForEachDim(site[padding], dims);
  std::vector<int64_t> pads = before;
  pads.insert(pads.end(), before.begin(), before.end());
  return {{"strides", ForEachDim(site[stride], dims)},
          {"pads", pads},
          {"dilations", ForEachDim(site[dilation], dims)}};
}

std::vector<Value> Convolved(const Site& site) {
  if (const bool transposed = site[6].toBool(); transposed) return {};
  std::vector<Value> inputs = {site.Own(0), site.Own(1)};
  if (site.has(2)) inputs.push_back(site.Own(2));
  Graph::Attributes attributes = Window(site, 3, 4, 5);
  attributes["group"] = site[8].toInt();
  return {site.graph.Add("Conv", inputs, attributes)};
}

std::vector<Value> MaxPooled(const Site& site) {
  if (const bool rounds_up = site[5].toBool();
      rounds_up || site.result().dim() != 4)
    return {};
  Graph::Attributes attributes =
      Window(site, site[2].toIntVector().empty() ? 1 : 2, 3, 4);
  attributes["kernel_shape"] = ForEachDim(site[1], 2);
  return {site.graph.Add("MaxPool", {site.Own(0)}, attributes)};
}

std::vector<Value> LayerNormalized(const Site& site) {
  const std::vector<int64_t> shape = site[1].toIntVector();
  std::vector<Value> inputs = {
      site.Own(0), site.has(2) ? site.Own(2)
                               : site.graph.Constant(
                                     at::ones(shape, site.result().options()))};
  if (site.has(3)) inputs.push_back(site.Own(3));
  return {
      site.graph.Add("LayerNormalization", inputs,
                     {{"axis", -std::ssize(shape)},
                      {"epsilon", static_cast<float>(site[4].toDouble())}})};
}

std::vector<Value> WithElu(const Site& site) {
  if (site[2].toScalar().toDouble() != 1 || site[3].toScalar().toDouble() != 1)
    return {};
  return {site.graph.Add("Elu", {site.Own(0)},
                         {{"alpha", site[1].toScalar().toFloat()}})};
}

// x (1 + erf(x / sqrt 2)) / 2
std::vector<Value> WithGelu(const Site& site) {
  if (site[1].toStringView() != "none") return {};
  Graph& graph = site.graph;
  const Value x = site.Own(0);
  const auto number = [&](double value) {
    return site.translator.Operand(value, x.dtype);
  };
  const Value erf =
      graph.Add("Erf", {graph.Add("Div", {x, number(std::numbers::sqrt2)})});
  return {graph.Add("Mul",
                    {graph.Add("Mul", {x, graph.Add("Add", {erf, number(1)})}),
                     number(0.5)})};
}

// It is linear along each side, so the operator itself gives the two matrices,
// whatever a runtime's own Resize does at the edges.
std::vector<Value> Resized(const Site& site) {
  if (site.call.inputs.size() != 5 || site.has(3) || site.has(4)) return {};
  const auto along = [&](int64_t dim) {
    const int64_t from = site.tensor(0).size(dim);
    const int64_t to = site.result().size(dim);
    return at::_upsample_bilinear2d_aa(
               at::eye(from, site.result().options()).view({1, 1, from, from}),
               at::IntArrayRef{from, to}, site[2].toBool())
        .view({from, to});
  };
  Graph& graph = site.graph;
  return {graph.Add(
      "MatMul",
      {graph.Constant(along(-2).t()),
       graph.Add("MatMul", {site.Own(0), graph.Constant(along(-1))})})};
}

}  // namespace

Rules LayerRules() {
  using S = const Site&;
  return {
      {"_upsample_bilinear2d_aa", Resized},
      {"convolution", Convolved},
      {"elu", WithElu},
      {"gelu", WithGelu},
      {"layer_norm", LayerNormalized},
      {"leaky_relu",
       [](S s) {
         return std::vector{s.graph.Add(
             "LeakyRelu", {s.Own(0)}, {{"alpha", s[1].toScalar().toFloat()}})};
       }},
      {"linear", Linear},
      {"matmul", Product},
      {"max_pool2d", MaxPooled},
      {"mm", Product},
      {"silu", [](S s) {
         return std::vector{s.graph.Add(
             "Mul", {s.Own(0), s.graph.Add("Sigmoid", {s.Own(0)})})};
       }}};
}

}  // namespace tandem::internal::onnx

// Operators that only move, pick or cast elements.

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "tandem/trainers/onnx/operators.h"

namespace tandem::internal::onnx {
namespace {

std::vector<Value> Unchanged(const Site& site) { return {site.Own(0)}; }

// The batch is taken to be in the first dim, alone or merged with others.
std::vector<Value> Reshaped(const Site& site) {
  std::vector<int64_t> shape = site.result().sizes().vec();
  if (shape.empty() || site.result().dtype() != site.tensor(0).dtype())
    return {};
  if (site.tensor(0).sizes() == site.result().sizes()) return Unchanged(site);
  shape[0] = -1;
  return {site.graph.Add("Reshape", {site.Own(0), site.graph.Integers(shape)})};
}

std::vector<Value> Expanded(const Site& site) {
  std::vector<int64_t> shape = site.result().sizes().vec();
  if (shape.empty()) return {};
  if (site.tensor(0).dim() == site.result().dim() &&
      site.tensor(0).size(0) == shape[0])
    shape[0] = 1;
  return {site.graph.Add("Expand", {site.Own(0), site.graph.Integers(shape)})};
}

std::vector<Value> Permuted(const Site& site, std::vector<int64_t> order) {
  for (int64_t& dim : order)
    dim = c10::maybe_wrap_dim(dim, site.tensor(0).dim());
  return {site.graph.Add("Transpose", {site.Own(0)}, {{"perm", order}})};
}

std::vector<Value> Transposed(const Site& site) {
  const int64_t dims = site.tensor(0).dim();
  std::vector<int64_t> order(dims);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order.at(c10::maybe_wrap_dim(site[1].toInt(), dims)),
            order.at(c10::maybe_wrap_dim(site[2].toInt(), dims)));
  return Permuted(site, order);
}

Value Part(const Site& site, int64_t dim, int64_t start, int64_t end,
           int64_t step = 1) {
  Graph& graph = site.graph;
  return graph.Add("Slice",
                   {site.Own(0), graph.Integers({start}), graph.Integers({end}),
                    graph.Integers({dim}), graph.Integers({step})});
}

std::vector<Value> Sliced(const Site& site) {
  return {
      Part(site, site[1].toInt(), site.has(2) ? site[2].toInt() : 0,
           site.has(3) ? site[3].toInt() : std::numeric_limits<int64_t>::max(),
           site[4].toInt())};
}

std::vector<Value> Pieces(const Site& site) {
  const int64_t dim = site[2].toInt();
  std::vector<Value> parts;
  for (int64_t start = 0;
       const at::Tensor& piece : site.call.outputs.at(0).toTensorVector()) {
    parts.push_back(Part(site, dim, start, start + piece.size(dim)));
    start += piece.size(dim);
  }
  return parts;
}

Value Picked(const Site& site, int64_t dim, const c10::IValue& indices,
             size_t from = 0) {
  return site.graph.Add(
      "Gather", {site.Own(from), site.translator.Operand(indices, at::kLong)},
      {{"axis", dim}});
}

std::vector<Value> Unbound(const Site& site) {
  const int64_t dim = site[1].toInt();
  std::vector<Value> parts;
  parts.reserve(site.tensor(0).size(dim));
  for (int64_t i = 0; i < site.tensor(0).size(dim); ++i)
    parts.push_back(Picked(site, dim, i));
  return parts;
}

// Only by one tensor of integers.
std::vector<Value> Indexed(const Site& site) {
  const c10::ArrayRef<c10::IValue> indices = site[1].toListRef();
  if (indices.size() != 1 || !indices[0].isTensor() ||
      indices[0].toTensor().scalar_type() != at::kLong)
    return {};
  return {Picked(site, 0, indices[0])};
}

Rule Joining(bool stacks) {
  return [stacks](const Site& site) -> std::vector<Value> {
    Graph& graph = site.graph;
    const int64_t dim = site[1].toInt();
    std::vector<Value> parts;
    for (const at::Tensor& part : site[0].toTensorVector()) {
      const Value own = graph.Cast(site.translator.WithRows(part),
                                   site.result().scalar_type());
      parts.push_back(
          stacks ? graph.Add("Unsqueeze", {own, graph.Integers({dim})}) : own);
    }
    return {graph.Add("Concat", parts, {{"axis", dim}})};
  };
}

}  // namespace

Rules ShapeRules() {
  using S = const Site&;
  Rules rules = {
      {"cat", Joining(/*stacks=*/false)},
      {"embedding", [](S s) { return std::vector{Picked(s, 0, s[1])}; }},
      {"expand", Expanded},
      {"gather",
       [](S s) {
         return std::vector{s.graph.Add("GatherElements", {s.Own(0), s.Own(2)},
                                        {{"axis", s[1].toInt()}})};
       }},
      {"index", Indexed},
      {"index_select",
       [](S s) {
         return std::vector{
             Picked(s, s[1].toInt(),
                    s.tensor(2).dim() == 0 ? s.tensor(2).reshape({1}) : s[2])};
       }},
      {"permute", [](S s) { return Permuted(s, s[1].toIntVector()); }},
      {"select",
       [](S s) { return std::vector{Picked(s, s[1].toInt(), s[2])}; }},
      {"slice", Sliced},
      {"split", Pieces},
      {"split_with_sizes", Pieces},
      {"stack", Joining(/*stacks=*/true)},
      {"transpose", Transposed},
      {"unbind", Unbound}};
  // The translator casts each result to its dtype.
  for (const char* name :
       {"_to_copy", "alias", "clone", "contiguous", "detach", "to"})
    rules[name] = Unchanged;
  for (const char* name : {"_unsafe_view", "flatten", "reshape", "squeeze",
                           "unflatten", "unsqueeze", "view"})
    rules[name] = Reshaped;
  return rules;
}

}  // namespace tandem::internal::onnx

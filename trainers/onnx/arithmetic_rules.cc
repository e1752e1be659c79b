// Elementwise operators, and reductions.

#include <ATen/ops/result_type.h>

#include <string>
#include <vector>

#include "tandem/trainers/onnx/operators.h"

namespace tandem::internal::onnx {
namespace {

// An argument of an operator that broadcasts, by default in the Wide dtype of
// the result.
Value Term(const Site& site, size_t i,
           std::optional<at::ScalarType> dtype = std::nullopt) {
  return site.translator.Broadcast(
      site[i], dtype.value_or(Wide(site.result().scalar_type())),
      site.result().dim());
}

Rule Unary(const std::string& op) {
  return [op](const Site& site) -> std::vector<Value> {
    // Such as round with decimals.
    if (site.call.inputs.size() > 1) return {};
    return {site.graph.Add(op, {Term(site, 0)})};
  };
}

// A third argument is a factor for the second, or a way to round.
Rule Binary(const std::string& op) {
  return [op](const Site& site) -> std::vector<Value> {
    if (site.has(2) && !site[2].isScalar()) return {};
    Value other = Term(site, 1);
    if (site.has(2) && site[2].toScalar().toDouble() != 1)
      other = site.graph.Add("Mul", {other, Term(site, 2)});
    return {site.graph.Add(op, {Term(site, 0), other})};
  };
}

Rule Logical(const std::string& op) {
  return [op](const Site& site) -> std::vector<Value> {
    std::vector<Value> terms = {Term(site, 0, at::kBool)};
    if (site.has(1)) terms.push_back(Term(site, 1, at::kBool));
    return {site.graph.Add(op, terms)};
  };
}

Rule Comparison(const std::string& op, bool negated = false) {
  return [op, negated](const Site& site) -> std::vector<Value> {
    const at::ScalarType dtype =
        Wide(site[1].isTensor()
                 ? at::result_type(site.tensor(0), site.tensor(1))
                 : at::result_type(site.tensor(0), site[1].toScalar()));
    const Value holds = site.graph.Add(
        op, {Term(site, 0, dtype), Term(site, 1, dtype)}, {}, at::kBool);
    return {negated ? site.graph.Add("Not", {holds}) : holds};
  };
}

// With the positions of the condition, and of the values for true and false.
Rule Choice(size_t condition, size_t chosen, size_t other) {
  return [=](const Site& site) -> std::vector<Value> {
    if (!site.has(2)) return {};
    // Stacks of frames stay bytes.
    const at::ScalarType own = site.result().scalar_type();
    const at::ScalarType dtype = own == at::kByte ? own : Wide(own);
    const Value first = Term(site, chosen, dtype);
    const Value second = Term(site, other, dtype);
    // So a transform that does the same in a step and in a reset needs no
    // state.
    if (first == second && site.translator.IsTraced(site[chosen]) &&
        site.tensor(chosen).sizes() == site.result().sizes())
      return {site.Own(chosen)};
    return {site.graph.Add(
        "Where", {Term(site, condition, at::kBool), first, second}, {}, dtype)};
  };
}

std::vector<Value> Clamp(const Site& site) {
  Value x = Term(site, 0);
  if (site.has(1)) x = site.graph.Add("Max", {x, Term(site, 1)});
  if (site.has(2)) x = site.graph.Add("Min", {x, Term(site, 2)});
  return {x};
}

// Over given dims only, since all would include the batch. Flags count as 0 and
// 1.
Rule Reduction(const std::string& op, bool of_flags = false) {
  return [op, of_flags](const Site& site) -> std::vector<Value> {
    if (!site.has(1) || !site.has(2)) return {};
    const std::vector<int64_t> dims =
        site[1].isInt() ? std::vector{site[1].toInt()} : site[1].toIntVector();
    const Value x =
        of_flags ? site.graph.Cast(site.translator.Operand(site[0], at::kBool),
                                   at::kInt)
                 : site.translator.Operand(site[0],
                                           Wide(site.result().scalar_type()));
    return {site.graph.Add(op, {x, site.graph.Integers(dims)},
                           {{"keepdims", int64_t{site[2].toBool() ? 1 : 0}}})};
  };
}

// Both give the first of equal values.
Rule Position(const std::string& op) {
  return [op](const Site& site) -> std::vector<Value> {
    if (!site.has(1)) return {};
    return {site.graph.Add(
        op,
        {site.translator.Operand(site[0], Wide(site.tensor(0).scalar_type()))},
        {{"axis", site[1].toInt()},
         {"keepdims", int64_t{site[2].toBool() ? 1 : 0}}},
        at::kLong)};
  };
}

Rule Normalized(const std::string& op) {
  return [op](const Site& site) -> std::vector<Value> {
    return {site.graph.Add(op, {Term(site, 0)}, {{"axis", site[1].toInt()}})};
  };
}

}  // namespace

Rules ArithmeticRules() {
  return {{"_log_softmax", Normalized("LogSoftmax")},
          {"_softmax", Normalized("Softmax")},
          {"abs", Unary("Abs")},
          {"add", Binary("Add")},
          {"all", Reduction("ReduceMin", true)},
          {"amax", Reduction("ReduceMax")},
          {"amin", Reduction("ReduceMin")},
          {"any", Reduction("ReduceMax", true)},
          {"argmax", Position("ArgMax")},
          {"argmin", Position("ArgMin")},
          {"clamp", Clamp},
          {"clamp_max", Binary("Min")},
          {"clamp_min", Binary("Max")},
          {"cos", Unary("Cos")},
          {"div", Binary("Div")},
          {"eq", Comparison("Equal")},
          {"exp", Unary("Exp")},
          {"floor", Unary("Floor")},
          {"ge", Comparison("GreaterOrEqual")},
          {"gt", Comparison("Greater")},
          {"isnan",
           [](const Site& site) {
             return std::vector{site.graph.Add(
                 "IsNaN", {site.translator.Operand(site[0], at::kFloat)}, {},
                 at::kBool)};
           }},
          {"le", Comparison("LessOrEqual")},
          {"log", Unary("Log")},
          {"logical_and", Logical("And")},
          {"logical_not", Logical("Not")},
          {"logical_or", Logical("Or")},
          {"lt", Comparison("Less")},
          {"masked_fill", Choice(1, 2, 0)},
          {"maximum", Binary("Max")},
          {"mean", Reduction("ReduceMean")},
          {"minimum", Binary("Min")},
          {"mul", Binary("Mul")},
          {"ne", Comparison("Equal", true)},
          {"neg", Unary("Neg")},
          {"pow", Binary("Pow")},
          {"relu", Unary("Relu")},
          {"round", Unary("Round")},
          {"sigmoid", Unary("Sigmoid")},
          {"sin", Unary("Sin")},
          {"sqrt", Unary("Sqrt")},
          {"sub", Binary("Sub")},
          {"sum", Reduction("ReduceSum")},
          {"tanh", Unary("Tanh")},
          {"where", Choice(0, 1, 2)}};
}

}  // namespace tandem::internal::onnx

// What holds for every spec.

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/specs/spec_json.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/property.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/tensordict/generators.h"

namespace tandem {
namespace {

using internal::ReplacePrefix;
using test::ForAll;
using test::Pick;
using test::PickFrom;
using test::PickShape;
using test::Require;
using test::Toss;

constexpr double kInf = std::numeric_limits<double>::infinity();
constexpr std::array kDtypes = {at::kFloat, at::kLong,     at::kDouble,
                                at::kHalf,  at::kBFloat16, at::kChar,
                                at::kByte,  at::kInt};

// Allows the last of each run of categories, and others by chance.
at::Tensor PickMask(at::IntArrayRef rows, at::IntArrayRef runs) {
  std::vector<at::Tensor> parts;
  for (const int64_t run : runs) {
    parts.push_back(test::PickTensor(ReplacePrefix({run}, 0, rows), at::kBool)
                        .contiguous()
                        .clone());
    parts.back().select(-1, -1).fill_(true);
  }
  return at::cat(parts, -1);
}

Spec PickLeaf(at::IntArrayRef batch) {
  const at::ScalarType dtype = PickFrom(kDtypes);
  const int64_t n = Pick(1, 4);
  const c10::DimVector shape = ReplacePrefix({n}, 0, batch);
  const auto masked = [](const Spec& spec, at::IntArrayRef rows,
                         at::IntArrayRef runs) {
    return Toss() ? spec.WithMask(PickMask(rows, runs)) : spec;
  };
  switch (Pick(0, 6)) {
    case 0:
      return Bounded(PickFrom(std::array{0.0, -kInf, 0.3}),
                     PickFrom(std::array{1.0, kInf, 100.5}), shape, dtype);
    case 1:
      return Bounded(test::Counting(shape).remainder(50).to(dtype),
                     test::Counting(shape).remainder(50).mul(2).to(dtype));
    case 2:
      return Unbounded(shape, dtype);
    case 3:
      return masked(Categorical(n, batch, dtype), batch, {n});
    case 4:
      return masked(MultiCategorical({n, 3}, batch, dtype), batch, {n, 3});
    case 5:
      return masked(OneHot(n, batch, Toss() ? at::kBool : dtype), batch, {n});
    default:
      return masked(Binary(n, batch, dtype), shape, {2});
  }
}

Composite PickComposite(at::IntArrayRef shape, int depth = 0) {
  if (const int64_t dim = Pick(0, 5) - 1;
      depth < 2 && dim >= 0 && dim < std::ssize(shape) && shape[dim] > 0) {
    std::vector<Composite> members;
    while (std::ssize(members) < shape[dim]) {
      members.push_back(
          PickComposite(internal::Without(shape, dim), depth + 1));
    }
    return Stack(members, dim);
  }
  Composite spec({{"leaf", PickLeaf(shape)}}, shape);
  if (Toss()) spec.Set("unknown", kNoSpec);
  if (depth < 2 && Toss()) {
    spec.Set("inner", PickComposite(ReplacePrefix(PickShape(0, 1, 1), 0, shape),
                                    depth + 1));
  }
  return spec;
}

// Any bits at all, NaN and infinity among them, or small numbers about the
// domain.
at::Tensor PickValue(at::IntArrayRef shape) {
  const at::Tensor bits = test::PickTensor(shape, PickFrom(kDtypes));
  return Toss() ? bits : bits.to(at::kDouble).remainder(8).sub(3);
}

TEST(SpecProperties, RandAndProjectGiveMembersAndMembersStay) {
  ForAll([] {
    const Spec spec = PickLeaf(PickShape(0, 2));
    const std::vector<int64_t> batch = PickShape(0, 1);
    Rng rng(Pick(0, 1000));
    const at::Tensor drawn = spec.Rand(rng, batch);
    Require(drawn.sizes() == spec.Zero(batch).sizes() && spec.Contains(drawn),
            "a draw is no member");
    Require(test::Equal(spec.Project(drawn), drawn));
    for (const at::Tensor& value : {PickValue(drawn.sizes()), spec.Zero()}) {
      const at::Tensor member = spec.Project(value);
      Require(spec.Contains(member), "a projection is no member");
      // Said again without Contains.
      Require(member.ge(spec.low())
                  .logical_and(member.le(spec.high()))
                  .all()
                  .item<bool>(),
              "it is out of bounds");
      if (spec.kind() == Spec::Kind::kOneHot)
        Require(member.sum(-1).eq(1).all().item<bool>(), "it is not one-hot");
      if (!spec.mask().defined()) continue;
      const at::Tensor hot =
          spec.kind() == Spec::Kind::kOneHot
              ? member.to(at::kBool)
              : member.unsqueeze(-1).eq(at::arange(spec.categories()));
      Require(!hot.logical_and(spec.mask().logical_not()).any().item<bool>(),
              "it is masked");
    }
  });
}

TEST(SpecProperties, SoForCompositesStackedOrNotOnAnyDevice) {
  ForAll([] {
    Composite spec = PickComposite(PickShape(0, 2, 1));
    if (Pick(0, 3) == 3) spec = spec.To(test::TestDevice(1));
    Rng rng(Pick(0, 1000));
    const TensorDict drawn = spec.Rand(rng, PickShape(0, 1, 1));
    Require(spec.Contains(drawn), "a draw is no member");
    Require(spec.To(at::kDouble).Contains(drawn.To(at::kDouble)),
            "a cast draw is no member of the cast spec");
    Require(
        spec.Contains(spec.Project(drawn.ShallowCopy().Apply(
            [](const at::Tensor& leaf) { return PickValue(leaf.sizes()); }))),
        "a projection is no member");
  });
}

TEST(SpecProperties, ShapeOperationsGiveTheSpecOfTheirResult) {
  ForAll([] {
    const std::vector<int64_t> shape = PickShape(1, 2, 1);
    const Composite spec = PickComposite(shape);
    Rng rng(Pick(0, 1000));
    const TensorDict data = spec.Rand(rng);
    const auto index = test::PickIndex(shape);
    const auto fits = [](const Composite& changed, const TensorDict& result) {
      return changed.shape() == result.batch_size() && changed.Contains(result);
    };
    Require(fits(Index(spec, index), Index(data, index)), "indexing");
    Require(fits(Reshape(spec, {-1}), Reshape(data, {-1})), "reshaping");
    Require(fits(spec.Expand(ReplacePrefix(shape, 0, {2})),
                 Expand(data, ReplacePrefix(shape, 0, {2}))),
            "expanding");

    const Spec leaf = PickLeaf(shape);
    std::vector<Spec> rows;
    rows.reserve(shape[0]);
    for (int64_t i = 0; i < shape[0]; ++i) rows.push_back(Index(leaf, {i}));
    Require(Stack(rows) == leaf,
            "stacking the rows of a leaf does not give it back");
  });
}

TEST(SpecProperties, JsonGivesBackAnEqualSpec) {
  ForAll([] {
    const Spec leaf =
        PickLeaf(PickShape(0, 2)).To(Toss() ? test::TestDevice(1) : at::kCPU);
    Require(SpecFromJson(ToJson(leaf)).value() == leaf, "a leaf");
    Composite spec = PickComposite(PickShape(0, 2));
    if (Toss()) spec = spec.To(at::Device("cpu:1"));
    Require(CompositeFromJson(ToJson(spec)).value() == spec, "a composite");
  });
}

}  // namespace
}  // namespace tandem

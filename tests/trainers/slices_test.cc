#include "tandem/trainers/core/slices.h"

#include <ATen/ops/full.h>
#include <ATen/ops/rand.h>

#include <array>
#include <stdexcept>

#include "gtest/gtest.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/ranks.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

TEST(Slices, EachKeepsItsGeneratorAcrossASum) {
  Group alone;
  Slices slices(alone, 3);
  std::array<at::Tensor, 3> drawn;
  slices.Run([&](int own) {
    const ScopedSeed seed{Rng(own)};
    const at::Tensor term = at::full({1}, own + 1.0);
    slices.Sum(own, term);
    EXPECT_EQ(term.item<float>(), 6);
    drawn[own] = at::rand({4});
  });
  for (int own = 0; own < 3; ++own) {
    const ScopedSeed seed{Rng(own)};
    EXPECT_TRUE(test::Equal(drawn[own], at::rand({4})));
  }
}

TEST(Slices, EachDoesItsOtherWorkOnceAndMayThrowFromIt) {
  test::OnRanks(2, [](Group& group) {
    Slices slices(group, 4);
    std::array<int, 2> calls = {};
    slices.Run([&](int own) {
      const at::Tensor term = test::Floats({1});
      slices.Sum(own, term, [&] { ++calls[own]; });
      EXPECT_EQ(term.item<float>(), 4);
    });
    EXPECT_EQ(calls, (std::array{1, 1}));

    Slices one_each(group);
    const at::Tensor term = test::Floats({1});
    EXPECT_ERROR("no batch", one_each.Sum(0, term, [] {
      throw std::runtime_error("no batch");
    }));
    EXPECT_EQ(term.item<float>(), 2);
  });
}

TEST(Slices, OneThatThrowsOrSkipsASumEndsTheRunOfAll) {
  Group alone;
  Slices slices(alone, 3);
  for (int odd = 0; odd < 3; ++odd) {
    EXPECT_ERROR("its own error", slices.Run([&](int own) {
      slices.Sum(own, test::Floats({1}));
      if (own == odd) throw std::runtime_error("its own error");
      slices.Sum(own, test::Floats({1}));
    }));
    EXPECT_ERROR("the same tensors in the same order", slices.Run([&](int own) {
      if (own != odd) slices.Sum(own, test::Floats({1}));
    }));
  }
  EXPECT_ERROR("only while an algorithm is", slices.Sum(0, test::Floats({1})));
}

}  // namespace
}  // namespace tandem::internal

// Containers and indices for property tests.

#ifndef TANDEM_TESTS_TENSORDICT_GENERATORS_H_
#define TANDEM_TESTS_TENSORDICT_GENERATORS_H_

#include <ATen/TensorIndexing.h>
#include <ATen/core/Tensor.h>

#include <vector>

#include "gtest/gtest.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::test {

// Has tensors with and without dims of their own, a level with more batch dims,
// and the non-tensor "label", which repeats the tensor "id".
TensorDict PickContainer(at::IntArrayRef batch_size);

// The same values, perhaps as a lazy stack, with more of them inside.
TensorDict PickLaziness(const TensorDict& dense);

// Of arbitrary bytes and strides.
at::Tensor PickTensor(at::IntArrayRef shape, at::ScalarType dtype);

// Anything that can be stored: every dtype, names, odd keys, non-tensors, and
// lazy stacks whose members differ.
TensorDict PickStorable();

// One on which libtorch agrees with NumPy, and which picks no element twice.
std::vector<at::indexing::TensorIndex> PickIndex(at::IntArrayRef batch_size);

// Also in laziness, names, devices, and every bit of every tensor, but not in
// the order of keys.
testing::AssertionResult Identical(const TensorDict& actual,
                                   const TensorDict& expected);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_TENSORDICT_GENERATORS_H_

// RapidCheck, behind a header that compiles quickly. The seed is set in
// tools/bazel/rules.bzl.

#ifndef TANDEM_TESTS_SUPPORT_PROPERTY_H_
#define TANDEM_TESTS_SUPPORT_PROPERTY_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "gtest/gtest.h"

namespace tandem::test {

// Runs `property` on many cases, and fails the test with the smallest that
// throws or fails a Require.
void ForAll(const std::function<void()>& property);

// The rest are for use inside a property.
void Require(const testing::AssertionResult& result);
void Require(bool condition, const char* what);

// Both ends included. A failing case shrinks towards `low`.
int64_t Pick(int64_t low, int64_t high);
inline bool Toss() { return Pick(0, 1) == 1; }

template <typename Range>
auto PickFrom(const Range& choices) {
  return choices[Pick(0, std::ssize(choices) - 1)];
}

// From `least_dims` to `most_dims` sizes, each from `least_size` to 4.
std::vector<int64_t> PickShape(int64_t least_dims, int64_t most_dims,
                               int64_t least_size = 0);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_PROPERTY_H_

// Expectations about errors, thrown or returned.

#ifndef TANDEM_TESTS_SUPPORT_EXPECT_H_
#define TANDEM_TESTS_SUPPORT_EXPECT_H_

#include <exception>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

// The statement, which comes last, throws with `text` in its message.
#define EXPECT_ERROR(text, ...)     \
  EXPECT_THAT(                      \
      [&] { (void)(__VA_ARGS__); }, \
      testing::ThrowsMessage<std::exception>(testing::HasSubstr(text)))

#define EXPECT_OK(...) EXPECT_TRUE(::tandem::test::IsOk(__VA_ARGS__))
#define ASSERT_OK(...) ASSERT_TRUE(::tandem::test::IsOk(__VA_ARGS__))

namespace tandem::test {

inline absl::Status StatusOf(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

template <typename Result>
testing::AssertionResult IsOk(const Result& result) {
  if (result.ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << StatusOf(result);
}

template <typename Result>
testing::AssertionResult Failed(const Result& result, absl::StatusCode code,
                                std::string_view text) {
  const absl::Status status = StatusOf(result);
  if (status.code() == code && absl::StrContains(status.message(), text))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << status;
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_EXPECT_H_

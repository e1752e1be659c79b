// Checks of commands that must fail.

#ifndef TANDEM_TESTS_CLI_EXPECT_FAILURE_H_
#define TANDEM_TESTS_CLI_EXPECT_FAILURE_H_

#include <filesystem>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/tests/cli/tandem_program.h"

namespace tandem::test {

inline void ExpectFailure(Tandem&& program, int status, const char* message) {
  EXPECT_EQ(program.Wait(), status) << message;
  EXPECT_THAT(program.Stderr(), testing::HasSubstr(message));
  EXPECT_EQ(program.Stdout(), "");
  EXPECT_TRUE(std::filesystem::is_empty(program.folder()));
}

inline void ExpectRefusal(const Words& arguments, const char* message) {
  Tandem program(arguments);
  EXPECT_EQ(program.Wait(), 2);
  EXPECT_THAT(program.Stderr(), testing::HasSubstr(message));
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_CLI_EXPECT_FAILURE_H_

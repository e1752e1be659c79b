#include "tandem/distributed/net/token.h"

#include <string>

#include "gtest/gtest.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"

namespace tandem::internal {
namespace {

absl::StatusOr<std::string> TokenIn(const std::string& bytes) {
  return ReadToken(test::WriteFile(test::NewFolder() / "token", bytes));
}

TEST(Token, IsTheSameHoweverItsFileWasSaved) {
  const std::string token = NewToken();
  EXPECT_NE(token, NewToken());
  for (const std::string& bytes :
       {token, token + "\n", "\xEF\xBB\xBF" + token + "\r\n",
        " " + token + " \n\n"}) {
    EXPECT_EQ(TokenIn(bytes).value(), token);
  }
}

TEST(Token, AShortLongOrMissingOneIsRefusedWithoutBeingShown) {
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  for (const std::string& bytes :
       {std::string(), std::string("hunter2         \n"),
        "hunter2" + std::string(5000, 'x')}) {
    EXPECT_TRUE(test::Failed(TokenIn(bytes), kInvalid,
                             "must hold from 16 to 4096 bytes"));
    EXPECT_FALSE(test::Failed(TokenIn(bytes), kInvalid, "hunter2"));
  }
  EXPECT_TRUE(test::Failed(ReadToken(test::NewFolder() / "absent"), kInvalid,
                           "No such file"));
  EXPECT_TRUE(
      test::Failed(ReadToken(test::NewFolder()), kInvalid, "Is a directory"));
}

TEST(Token, IsNotTheSameAsItsStart) {
  EXPECT_TRUE(IsSameToken("abc", "abc"));
  EXPECT_FALSE(IsSameToken("abc", "abd"));
  EXPECT_FALSE(IsSameToken("", "abc"));
}

}  // namespace
}  // namespace tandem::internal

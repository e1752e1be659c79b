#include "tandem/distributed/net/token.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/base/files/file.h"
#include "tandem/base/text.h"

namespace tandem::internal {

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  const auto refuse = [&](const auto&... why) {
    return absl::InvalidArgumentError(
        absl::StrCat("the token file ", Quoted(path), " ", why...));
  };
  const absl::StatusOr<std::string> bytes =
      ReadAtMost(path, kMaxTokenBytes + 1);
  if (!bytes.ok()) return refuse("cannot be read: ", bytes.status().message());
  const std::string_view token =
      absl::StripAsciiWhitespace(absl::StripPrefix(*bytes, "\xEF\xBB\xBF"));
  if (token.size() < kMinTokenBytes || bytes->size() > kMaxTokenBytes) {
    return refuse("must hold from ", kMinTokenBytes, " to ", kMaxTokenBytes,
                  " bytes; make one with: openssl rand -hex 32");
  }
  return std::string(token);
}

std::string NewToken() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1)
    throw std::runtime_error("OpenSSL has no source of random numbers");
  return absl::BytesToHexString(std::string(bytes.begin(), bytes.end()));
}

bool IsSameToken(std::string_view a, std::string_view b) {
  return a.size() == b.size() &&
         CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace tandem::internal

#ifndef TANDEM_TESTS_COMPATIBILITY_FIXTURES_H_
#define TANDEM_TESTS_COMPATIBILITY_FIXTURES_H_

#include <filesystem>
#include <string_view>

namespace tandem::test {

// A new folder with what record.sh stored with this release.
std::filesystem::path Unpacked(std::string_view release);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_COMPATIBILITY_FIXTURES_H_

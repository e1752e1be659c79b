// Files and waiting, for tests that involve other processes.

#ifndef TANDEM_TESTS_SUPPORT_FILES_H_
#define TANDEM_TESTS_SUPPORT_FILES_H_

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace tandem::test {

// A new empty folder, which Bazel removes after the test.
std::filesystem::path NewFolder();

// Empty if there is no such file.
std::string ReadFile(const std::filesystem::path& path);

// Returns `path`.
std::filesystem::path WriteFile(const std::filesystem::path& path,
                                std::string_view bytes);

// Polls until `condition` holds. It gives up only after half of the time that
// Bazel allows the test, which is far more under a sanitizer.
[[nodiscard]] bool Eventually(const std::function<bool()>& condition);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_FILES_H_

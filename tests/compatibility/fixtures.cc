#include "tandem/tests/compatibility/fixtures.h"

#include <filesystem>
#include <stdexcept>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/process.h"

namespace tandem::test {

std::filesystem::path Unpacked(std::string_view release) {
  const std::filesystem::path archive = std::filesystem::absolute(
      absl::StrCat("tests/compatibility/", release, ".tar.gz"));
  std::filesystem::path folder = NewFolder();
  Process tar({"/usr/bin/env", "tar", "--no-same-owner", "-xzf", archive},
              folder);
  if (tar.Wait() != 0) throw std::runtime_error(tar.Stderr());
  return folder;
}

}  // namespace tandem::test

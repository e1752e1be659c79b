#include "tandem/tests/support/files.h"

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

#include "gtest/gtest.h"
#include "tandem/base/deadline.h"

namespace tandem::test {

std::filesystem::path NewFolder() {
  std::string name = std::filesystem::path(testing::TempDir()) / "XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::runtime_error("cannot make " + name);
  return name;
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::filesystem::path WriteFile(const std::filesystem::path& path,
                                std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush))
    throw std::runtime_error("cannot write " + path.string());
  return path;
}

bool Eventually(const std::function<bool()>& condition) {
  const char* allowed_s = std::getenv("TEST_TIMEOUT");
  const double limit_s = allowed_s == nullptr ? 150 : std::stod(allowed_s) / 2;
  for (const internal::Deadline deadline(limit_s); !deadline.Passed();) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return false;
}

}  // namespace tandem::test

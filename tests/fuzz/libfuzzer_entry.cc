// What libFuzzer calls. The first two arguments are --TARGET and the folder of
// its corpus, which gets the seeds.

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "tandem/tests/fuzz/targets.h"
#include "tandem/tests/support/files.h"

namespace {

const tandem::test::FuzzTarget* target = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const std::vector<std::string> words(*argv, *argv + *argc);
  for (const tandem::test::FuzzTarget& known : tandem::test::FuzzTargets()) {
    if (known.name == words.at(1).substr(2)) target = &known;
  }
  if (target == nullptr)
    throw std::invalid_argument("there is no target " + words.at(1));
  int count = 0;
  for (const std::string& seed : target->seeds()) {
    tandem::test::WriteFile(words.at(2) + "/seed" + std::to_string(count++),
                            seed);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  target->run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// Readers of bytes that nobody vouches for, as fuzz targets. tools/fuzz runs
// them under libFuzzer, and mutation_test on a few seeded mutations.

#ifndef TANDEM_TESTS_FUZZ_TARGETS_H_
#define TANDEM_TESTS_FUZZ_TARGETS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::test {

struct FuzzTarget {
  std::string_view name;

  // Valid inputs.
  std::vector<std::string> (*seeds)();

  // Returns whether the input was accepted. Throws if what it gave is not
  // sound.
  bool (*run)(std::string_view input);
};

std::span<const FuzzTarget> FuzzTargets();

}  // namespace tandem::test

#endif  // TANDEM_TESTS_FUZZ_TARGETS_H_

// Runs //cli:main, linked with the mock environments, as a user would.

#ifndef TANDEM_TESTS_CLI_TANDEM_PROGRAM_H_
#define TANDEM_TESTS_CLI_TANDEM_PROGRAM_H_

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "nlohmann/json.hpp"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/process.h"

namespace tandem::test {

using Words = std::vector<std::string>;

Words Joined(Words first, const Words& second);

struct Setting {
  std::filesystem::path folder = NewFolder();
  // A command that runs the program, such as `env` with variables.
  Words wrapper;
};

// Runs in a new folder, unless it is given one.
class Tandem : public Process {
 public:
  explicit Tandem(const Words& arguments,
                  const std::filesystem::path& folder = NewFolder(),
                  const Words& wrapper = {});

  const std::filesystem::path& folder() const { return folder_; }

 private:
  std::filesystem::path folder_;
};

// The absolute path of configs/NAME.yaml.
std::string ShippedConfig(std::string_view name);

// `tandem train` on a shipped config, with the run in the subfolder "run".
class Training : public Tandem {
 public:
  explicit Training(const Words& overrides,
                    std::string_view config = "cartpole_ppo",
                    const Setting& setting = {});
  Training(const Words& overrides, const Setting& setting)
      : Training(overrides, "cartpole_ppo", setting) {}

  std::filesystem::path out() const { return folder() / "run"; }

  // Waits for the run, which must succeed.
  nlohmann::json Summary();
  std::string Digest() { return Summary().at("weights_sha256"); }

  void AwaitAnUpdate() const;

  // The complete lines so far.
  std::vector<nlohmann::json> Metrics() const;
  std::vector<nlohmann::json> Events(std::string_view name) const;

  // Waits for the event with this name that has `earlier` before it.
  nlohmann::json AwaitEvent(std::string_view name, size_t earlier = 0) const;
};

// A run of eight quick updates.
Words Brief(const Words& more = {});

}  // namespace tandem::test

#endif  // TANDEM_TESTS_CLI_TANDEM_PROGRAM_H_

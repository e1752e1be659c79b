#ifndef TANDEM_TESTS_SUPPORT_PROCESS_H_
#define TANDEM_TESTS_SUPPORT_PROCESS_H_

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tandem::test {

// A program that a test runs, in a process group of its own. It is killed if it
// still runs at the end.
class Process {
 public:
  Process(std::vector<std::string> words, const std::filesystem::path& folder);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }

  // The exit status, or minus the signal that ended it. Waits as Eventually
  // does.
  int Wait();

  // What it has written so far.
  std::string Stdout() const;
  std::string Stderr() const;

 private:
  std::filesystem::path output_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

// False for a zombie too.
bool IsRunning(int64_t pid);

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_PROCESS_H_

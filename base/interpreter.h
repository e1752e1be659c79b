#ifndef TANDEM_BASE_INTERPRETER_H_
#define TANDEM_BASE_INTERPRETER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tandem::internal {

// An id with this prefix names code that only the Python package can run.
inline constexpr std::string_view kPythonPrefix = "python:";

inline bool IsPythonCode(std::string_view id) {
  return id.starts_with(kPythonPrefix);
}

// The interpreter that has loaded Tandem as a library. It takes the place of
// the program that Tandem is otherwise a part of.
struct Interpreter {
  // Starts it again, and hands any further words to tandem::Init.
  std::vector<std::string> command;
  std::string interpreter;
  // The file with Tandem's code.
  std::string library;
  // Set in every child process.
  std::map<std::string, std::string> variables;
  // Of the user's sources behind an id and its option "code".
  std::function<uint32_t(const std::string& id, const std::string& code)>
      checksum;
};

// Both are thread-safe.
void SetInterpreter(Interpreter host);
std::optional<Interpreter> CurrentInterpreter();

}  // namespace tandem::internal

#endif  // TANDEM_BASE_INTERPRETER_H_

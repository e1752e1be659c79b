// Where the two ways of failing meet: tensor code throws, and I/O returns
// absl::Status.

#ifndef TANDEM_BASE_STATUS_H_
#define TANDEM_BASE_STATUS_H_

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/base/at_startup.h"

#define TANDEM_RETURN_IF_ERROR(...)                                      \
  do {                                                                   \
    if (absl::Status tandem_status = (__VA_ARGS__); !tandem_status.ok()) \
      return tandem_status;                                              \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TANDEM_INTERNAL_ASSIGN_OR_RETURN(result, target, ...) \
  auto result = (__VA_ARGS__);                                \
  if (!result.ok()) return std::move(result).status();        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define TANDEM_ASSIGN_OR_RETURN(target, ...) \
  TANDEM_INTERNAL_ASSIGN_OR_RETURN(          \
      TANDEM_INTERNAL_JOIN(tandem_result, __LINE__), target, __VA_ARGS__)

namespace tandem::internal {

// Carries a status out of code that throws anyway, up to Catching.
class StatusError : public std::runtime_error {
 public:
  StatusError(absl::StatusCode code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  absl::StatusCode code() const { return code_; }

 private:
  absl::StatusCode code_;
};

// InvalidArgument for an ArgError, its own code for a StatusError, and Unknown
// for all else, without libtorch's stack trace.
absl::Status StatusOfCurrentException();

// Calls a function that returns Status, StatusOr or nothing, and turns what it
// throws into an error.
template <typename Function>
auto Catching(Function&& function)
    -> std::conditional_t<std::is_void_v<decltype(function())>, absl::Status,
                          decltype(function())> {
  try {
    if constexpr (std::is_void_v<decltype(function())>) {
      std::forward<Function>(function)();
      return absl::OkStatus();
    } else {
      return std::forward<Function>(function)();
    }
  } catch (...) {
    return StatusOfCurrentException();
  }
}

// The other way round: an error becomes a StatusError.
inline void OrThrow(const absl::Status& status) {
  if (!status.ok())
    throw StatusError(status.code(), std::string(status.message()));
}

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

// The same error, with "`context`: " before its message.
absl::Status Annotate(const absl::Status& status, std::string_view context);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_STATUS_H_

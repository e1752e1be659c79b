#include "tandem/base/status.h"

#include <new>

#include "absl/strings/str_cat.h"
#include "tandem/base/args.h"

namespace tandem::internal {

absl::Status StatusOfCurrentException() {
  try {
    throw;
  } catch (const ArgError& error) {
    return absl::InvalidArgumentError(error.what());
  } catch (const StatusError& error) {
    return {error.code(), error.what()};
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    return absl::UnknownError(
        message.substr(0, message.find("\nException raised from")));
  } catch (...) {
    return absl::UnknownError("an exception that is no std::exception");
  }
}

absl::Status Annotate(const absl::Status& status, std::string_view context) {
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

}  // namespace tandem::internal

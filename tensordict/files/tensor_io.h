// A tensor's raw row-major bytes, to and from files.

#ifndef TANDEM_TENSORDICT_FILES_TENSOR_IO_H_
#define TANDEM_TENSORDICT_FILES_TENSOR_IO_H_

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <filesystem>

#include "absl/status/status.h"
#include "tandem/base/files/file.h"
#include "tandem/base/status.h"

namespace tandem::internal {

// From any device and any strides, with a bounded buffer.
void AppendTensor(const at::Tensor& tensor, const File& file);

enum class Access : uint8_t { kCopy, kMapPrivate, kMapShared };

// Serves one load.
class TensorReader {
 public:
  explicit TensorReader(Access access) : access_(access) {}

  bool writes() const { return access_ == Access::kMapShared; }

  // Throws, naming the file, if that is too short, or if all that has been
  // copied would exceed the machine's memory.
  at::Tensor Read(const File& file, int64_t offset, at::IntArrayRef shape,
                  at::ScalarType dtype);

 private:
  // The whole file as bytes.
  const at::Tensor& Mapped(const File& file);

  Access access_;
  int64_t copied_ = 0;
  std::filesystem::path mapped_path_;
  at::Tensor mapped_;
};

// Calls `function`, and turns what it throws into a DataLoss that names `file`,
// unless it names one already.
template <typename Function>
auto Blaming(const File& file, Function function) {
  try {
    return function();
  } catch (const StatusError&) {
    throw;
  } catch (...) {
    file.Fail(absl::StatusCode::kDataLoss,
              StatusOfCurrentException().message());
  }
}

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_FILES_TENSOR_IO_H_

// Plain fields and TensorDicts as one run of bytes, in which the tensors' data
// comes last, so that neither end has to copy it. docs/protocol.md has the
// layout.
#ifndef TANDEM_DISTRIBUTED_WIRE_PARCEL_H_
#define TANDEM_DISTRIBUTED_WIRE_PARCEL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tandem/base/bytes.h"
#include "tandem/distributed/net/frame.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Throws as Encode does.
class ParcelWriter {
 public:
  ByteWriter& fields() { return fields_; }
  void Write(const TensorDict& data);

  // The frame refers to those tensors that are contiguous and on the CPU, so
  // they must not change until it has been sent.
  FramePtr ToFrame(uint16_t type) const;

  // A copy, as a vector of bytes on that device.
  at::Tensor ToTensor(at::Device device) const;

 private:
  std::string Front() const;

  ByteWriter fields_;
  std::vector<at::Tensor> tensors_;  // None is empty.
};

// Throws for any malformed input.
class ParcelReader {
 public:
  // A vector of bytes on any device.
  explicit ParcelReader(at::Tensor bytes);
  explicit ParcelReader(const Frame& frame);

  ByteReader& fields() { return fields_; }
  // Its tensors are views of the bytes, and each keeps all of them alive.
  TensorDict Read();
  void ExpectEnd() const;

 private:
  at::Tensor Take(int64_t size);

  at::Tensor bytes_;
  int64_t offset_ = 0;
  at::Tensor own_fields_;
  ByteReader fields_{""};
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_WIRE_PARCEL_H_

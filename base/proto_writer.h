#ifndef TANDEM_BASE_PROTO_WRITER_H_
#define TANDEM_BASE_PROTO_WRITER_H_

#include <cstdint>
#include <string_view>

#include "tandem/base/bytes.h"

namespace tandem::internal {
// Writes one protocol buffer, field by field. The library cannot be linked:
// libtorch has a protobuf inside it, and a second would clash.
class ProtoWriter {
 public:
  ProtoWriter& Integer(uint64_t field, uint64_t value) {
    Varint(field << 3);
    Varint(value);
    return *this;
  }

  template <typename Number>
  ProtoWriter& Fixed(uint64_t field, Number value) {
    Varint(field << 3 | (sizeof(value) == 8 ? 1 : 5));
    out_.Write(value);
    return *this;
  }

  ProtoWriter& Bytes(uint64_t field, std::string_view value) {
    Varint(field << 3 | 2);
    Varint(value.size());
    out_.WriteRaw(value);
    return *this;
  }

  ProtoWriter& Nested(uint64_t field, const ProtoWriter& value) {
    return Bytes(field, value.bytes());
  }

  // Adds the fields of another message of the same type.
  ProtoWriter& Merge(std::string_view message) {
    out_.WriteRaw(message);
    return *this;
  }

  std::string_view bytes() const { return out_.written(); }

 private:
  void Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7)
      out_.Write(static_cast<uint8_t>(value | 0x80));
    out_.Write(static_cast<uint8_t>(value));
  }

  ByteWriter out_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROTO_WRITER_H_

#include "tandem/trainers/records/tensorboard.h"

#include <string>
#include <string_view>
#include <utility>

#include "tandem/base/bytes.h"
#include "tandem/base/checksum.h"

namespace tandem::internal {
namespace {

// The numbers of fields in TensorFlow's event.proto and summary.proto.
enum EventField : uint8_t {
  kWallTime = 1,
  kStep = 2,
  kFileVersion = 3,
  kSummary = 5,
  kSessionLog = 7
};
constexpr uint64_t kSummaryValue = 1;
constexpr uint64_t kValueTag = 1;
constexpr uint64_t kSimpleValue = 2;
constexpr uint64_t kSessionStatus = 1;
constexpr uint64_t kSessionStart = 1;

// Written by hand, since libtorch has a protobuf inside it, and a second would
// clash.
class Message {
 public:
  Message& Integer(uint64_t field, uint64_t value) {
    Varint(field << 3);
    Varint(value);
    return *this;
  }

  template <typename Number>
  Message& Fixed(uint64_t field, Number value) {
    Varint(field << 3 | (sizeof(value) == 8 ? 1 : 5));
    out_.Write(value);
    return *this;
  }

  Message& Bytes(uint64_t field, std::string_view value) {
    Varint(field << 3 | 2);
    Varint(value.size());
    out_.WriteRaw(value);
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

uint32_t MaskedChecksum(std::string_view bytes) {
  return std::rotr(Crc32c(bytes), 15) + 0xA282EAD8;
}

std::string AsRecord(const Message& event) {
  ByteWriter out;
  out.Write<uint64_t>(event.bytes().size());
  out.Write(MaskedChecksum(out.written()));
  out.WriteRaw(event.bytes());
  out.Write(MaskedChecksum(event.bytes()));
  return std::string(out.written());
}

}  // namespace

std::string EventFileStart(double unix_seconds, int64_t first_step) {
  return AsRecord(Message()
                      .Fixed(kWallTime, unix_seconds)
                      .Bytes(kFileVersion, "brain.Event:2")) +
         AsRecord(
             Message()
                 .Fixed(kWallTime, unix_seconds)
                 .Integer(kStep, first_step)
                 .Bytes(
                     kSessionLog,
                     Message().Integer(kSessionStatus, kSessionStart).bytes()));
}

std::string ScalarsEvent(
    double unix_seconds, int64_t step,
    std::span<const std::pair<std::string, float>> scalars) {
  Message summary;
  for (const auto& [tag, value] : scalars) {
    summary.Bytes(
        kSummaryValue,
        Message().Bytes(kValueTag, tag).Fixed(kSimpleValue, value).bytes());
  }
  return AsRecord(Message()
                      .Fixed(kWallTime, unix_seconds)
                      .Integer(kStep, step)
                      .Bytes(kSummary, summary.bytes()));
}

}  // namespace tandem::internal

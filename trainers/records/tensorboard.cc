#include "tandem/trainers/records/tensorboard.h"

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "tandem/base/bytes.h"
#include "tandem/base/checksum.h"
#include "tandem/base/proto_writer.h"
#include "tandem/base/text.h"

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
constexpr uint64_t kValueMetadata = 9;
constexpr uint64_t kPluginData = 1;
constexpr uint64_t kPluginName = 1;
constexpr uint64_t kPluginContent = 2;
constexpr uint64_t kSessionStatus = 1;
constexpr uint64_t kSessionStart = 1;
// In the HParams plugin's plugin_data.proto, and in protobuf's struct.proto.
constexpr uint64_t kSessionStartInfo = 3;
constexpr uint64_t kHyperparameter = 1;
constexpr uint64_t kNumberValue = 2;
constexpr uint64_t kStringValue = 3;

uint32_t MaskedChecksum(std::string_view bytes) {
  return std::rotr(Crc32c(bytes), 15) + 0xA282EAD8;
}

std::string AsRecord(const ProtoWriter& event) {
  ByteWriter out;
  out.Write<uint64_t>(event.bytes().size());
  out.Write(MaskedChecksum(out.written()));
  out.WriteRaw(event.bytes());
  out.Write(MaskedChecksum(event.bytes()));
  return std::string(out.written());
}

}  // namespace

std::string EventFileStart(double unix_seconds, int64_t first_step) {
  return AsRecord(ProtoWriter()
                      .Fixed(kWallTime, unix_seconds)
                      .Bytes(kFileVersion, "brain.Event:2")) +
         AsRecord(
             ProtoWriter()
                 .Fixed(kWallTime, unix_seconds)
                 .Integer(kStep, first_step)
                 .Bytes(kSessionLog, ProtoWriter()
                                         .Integer(kSessionStatus, kSessionStart)
                                         .bytes()));
}

std::string ScalarsEvent(
    double unix_seconds, int64_t step,
    std::span<const std::pair<std::string, float>> scalars) {
  ProtoWriter summary;
  for (const auto& [tag, value] : scalars) {
    summary.Bytes(
        kSummaryValue,
        ProtoWriter().Bytes(kValueTag, tag).Fixed(kSimpleValue, value).bytes());
  }
  return AsRecord(ProtoWriter()
                      .Fixed(kWallTime, unix_seconds)
                      .Integer(kStep, step)
                      .Bytes(kSummary, summary.bytes()));
}

std::string HyperparametersEvent(
    double unix_seconds, int64_t step,
    const std::map<std::string, std::string>& values) {
  ProtoWriter start;
  for (const auto& [name, text] : values) {
    const std::optional<double> number = ParseNumber(text);
    ProtoWriter value;
    if (number && std::isfinite(*number)) {
      value.Fixed(kNumberValue, *number);
    } else {
      value.Bytes(kStringValue, text);
    }
    // An entry of a map has its key in field 1, and its value in field 2.
    start.Nested(kHyperparameter,
                 ProtoWriter().Bytes(1, name).Nested(2, value));
  }
  const ProtoWriter plugin =
      ProtoWriter()
          .Bytes(kPluginName, "hparams")
          .Nested(kPluginContent,
                  ProtoWriter().Nested(kSessionStartInfo, start));
  const ProtoWriter entry =
      ProtoWriter()
          .Bytes(kValueTag, "_hparams_/session_start_info")
          .Nested(kValueMetadata, ProtoWriter().Nested(kPluginData, plugin));
  return AsRecord(
      ProtoWriter()
          .Fixed(kWallTime, unix_seconds)
          .Integer(kStep, step)
          .Nested(kSummary, ProtoWriter().Nested(kSummaryValue, entry)));
}

}  // namespace tandem::internal

#include "tandem/distributed/net/frame.h"

#include <stdexcept>
#include <utility>

#include "absl/crc/crc32c.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/bytes.h"

namespace tandem::internal {
namespace {

constexpr std::string_view kMagic = "TNDM";

uint32_t Checksum(std::string_view bytes) {
  return static_cast<uint32_t>(absl::ComputeCrc32c(bytes));
}

std::string TooLarge(size_t size, size_t limit) {
  return absl::StrCat("a message of ", size, " bytes is over the limit of ",
                      limit);
}

}  // namespace

std::shared_ptr<const SealedFrame> Seal(uint16_t type, std::string payload) {
  if (payload.size() > kMaxPayload)
    throw std::length_error(TooLarge(payload.size(), kMaxPayload));
  ByteWriter fields;
  fields.WriteRaw(kMagic);
  fields.Write(kProtocolVersion);
  fields.Write(type);
  fields.Write(static_cast<uint32_t>(payload.size()));
  fields.Write(Checksum(payload));
  fields.Write(Checksum(fields.written()));
  return std::make_shared<SealedFrame>(std::move(fields).Finish(),
                                       std::move(payload));
}

absl::StatusOr<FrameHeader> ParseFrameHeader(std::string_view bytes,
                                             uint32_t max_payload) {
  if (bytes.size() != kFrameHeaderSize || !bytes.starts_with(kMagic)) {
    return absl::DataLossError("the peer does not speak Tandem's protocol");
  }
  ByteReader fields(bytes.substr(kMagic.size()));
  if (const auto version = fields.Read<uint16_t>();
      version != kProtocolVersion) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the peer speaks version ", version,
        " of the protocol, and this build version ", kProtocolVersion));
  }
  const FrameHeader header = {.type = fields.Read<uint16_t>(),
                              .payload_size = fields.Read<uint32_t>(),
                              .payload_checksum = fields.Read<uint32_t>()};
  if (fields.Read<uint32_t>() !=
      Checksum(bytes.substr(0, kFrameHeaderSize - sizeof(uint32_t)))) {
    return absl::DataLossError("a frame's header does not match its checksum");
  }
  if (header.payload_size > max_payload) {
    return absl::ResourceExhaustedError(
        TooLarge(header.payload_size, max_payload));
  }
  return header;
}

absl::Status CheckPayload(const FrameHeader& header, std::string_view payload) {
  if (Checksum(payload) == header.payload_checksum) return absl::OkStatus();
  return absl::DataLossError("a frame's payload does not match its checksum");
}

}  // namespace tandem::internal

#include "tandem/distributed/net/frame.h"

#include <algorithm>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/bytes.h"
#include "tandem/base/checksum.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

constexpr std::string_view kMagic = "TNDM";
// Small enough to be still in the cache when its checksum is taken.
constexpr size_t kMostAtOnce = size_t{1} << 18;

std::string TooLarge(size_t size, size_t limit) {
  return absl::StrCat("a message of ", size, " bytes is over the limit of ",
                      limit);
}

}  // namespace

FramePtr Seal(uint16_t type, std::vector<std::string_view> parts,
              std::shared_ptr<const void> owner) {
  size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  if (size > kMaxPayload) throw std::length_error(TooLarge(size, kMaxPayload));
  uint32_t checksum = 0;
  for (const std::string_view part : parts) checksum = Crc32c(part, checksum);
  ByteWriter fields;
  fields.WriteRaw(kMagic);
  fields.Write(kProtocolVersion);
  fields.Write(type);
  fields.Write(static_cast<uint32_t>(size));
  fields.Write(checksum);
  fields.Write(Crc32c(fields.written()));
  return std::make_shared<SealedFrame>(std::move(fields).Finish(),
                                       std::move(parts), std::move(owner));
}

FramePtr Seal(uint16_t type, std::string payload) {
  const auto owner = std::make_shared<const std::string>(std::move(payload));
  return Seal(type, {*owner}, owner);
}

std::span<char> FrameReader::FreeSpace() {
  if (frame_.memory == nullptr) return std::span(header_).subspan(filled_);
  return {frame_.memory.get() + filled_,
          std::min(frame_.size - filled_, kMostAtOnce)};
}

absl::StatusOr<std::optional<Frame>> FrameReader::Filled(size_t count) {
  if (frame_.memory != nullptr)
    checksum_ = Crc32c({FreeSpace().data(), count}, checksum_);
  filled_ += count;
  if (frame_.memory == nullptr) {
    if (filled_ < kFrameHeaderSize) return std::nullopt;
    TANDEM_RETURN_IF_ERROR(ReadHeader());
    filled_ = 0;
  }
  if (filled_ < frame_.size) return std::nullopt;
  filled_ = 0;
  if (std::exchange(checksum_, 0) != promised_checksum_)
    return absl::DataLossError("a frame's payload does not match its checksum");
  return std::exchange(frame_, {});
}

absl::Status FrameReader::ReadHeader() {
  const std::string_view bytes(header_.data(), header_.size());
  if (!bytes.starts_with(kMagic))
    return absl::DataLossError("the peer does not speak Tandem's protocol");
  ByteReader fields(bytes.substr(kMagic.size()));
  if (const auto version = fields.Read<uint16_t>();
      version != kProtocolVersion) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the peer speaks version ", version,
        " of the protocol, and this build version ", kProtocolVersion));
  }
  frame_.type = fields.Read<uint16_t>();
  frame_.size = fields.Read<uint32_t>();
  promised_checksum_ = fields.Read<uint32_t>();
  if (fields.Read<uint32_t>() !=
      Crc32c(bytes.substr(0, kFrameHeaderSize - sizeof(uint32_t)))) {
    return absl::DataLossError("a frame's header does not match its checksum");
  }
  if (frame_.size > max_payload_)
    return absl::ResourceExhaustedError(TooLarge(frame_.size, max_payload_));
  try {
    frame_.memory = pool_.Take(frame_.size);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "there is no memory for a message of ", frame_.size, " bytes"));
  }
  return absl::OkStatus();
}

}  // namespace tandem::internal

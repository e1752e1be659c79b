// Little-endian fields in a byte string: the alphabet of the codec and of the
// wire messages.

#ifndef TANDEM_BASE_BYTES_H_
#define TANDEM_BASE_BYTES_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace tandem::internal {

static_assert(std::endian::native == std::endian::little);

// libtorch's results depend on how its operands are aligned, so every tensor
// starts at a multiple of this many bytes: in memory, in messages and in files.
inline constexpr size_t kAlignment = 64;

constexpr size_t AlignUp(size_t size) {
  return (size + kAlignment - 1) / kAlignment * kAlignment;
}

class ByteWriter {
 public:
  template <typename T>
    requires std::is_arithmetic_v<T>
  void Write(T value) {
    std::memcpy(Extend(sizeof(T)), &value, sizeof(T));
  }

  // A 64-bit length, then the bytes.
  void WriteString(std::string_view text) {
    Write<uint64_t>(text.size());
    WriteRaw(text);
  }

  void WriteRaw(std::string_view bytes) { bytes_ += bytes; }

  // Pads with zeros to a multiple of kAlignment.
  void Align() { bytes_.resize(AlignUp(bytes_.size())); }

  // Appends `size` zeros and returns where they are, valid until the next
  // write.
  char* Extend(size_t size) {
    bytes_.resize(bytes_.size() + size);
    return bytes_.data() + bytes_.size() - size;
  }

  void Reserve(size_t more) { bytes_.reserve(bytes_.size() + more); }

  void Truncate(size_t size) { bytes_.resize(size); }

  std::string_view written() const { return bytes_; }

  std::string Finish() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Reads bytes that it does not own. Throws std::runtime_error rather than read
// past their end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : bytes_(bytes) {}

  template <typename T>
    requires(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>)
  T Read() {
    T value;
    const std::string_view bytes = ReadRaw(sizeof(T));
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  bool ReadBool() { return Read<uint8_t>() != 0; }

  std::string_view ReadString() { return ReadRaw(Read<uint64_t>()); }

  std::string_view ReadRaw(uint64_t size) {
    if (size > remaining()) {
      throw std::runtime_error("cut short: " + std::to_string(size) +
                               " bytes are needed at offset " +
                               std::to_string(offset_) + ", but " +
                               std::to_string(remaining()) + " remain");
    }
    offset_ += size;
    return bytes_.substr(offset_ - size, size);
  }

  void Align() { ReadRaw(AlignUp(offset_) - offset_); }

  size_t remaining() const { return bytes_.size() - offset_; }

  void ExpectEnd() const {
    if (remaining() > 0) {
      throw std::runtime_error(std::to_string(remaining()) +
                               " stray bytes follow the end");
    }
  }

 private:
  std::string_view bytes_;
  size_t offset_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_BYTES_H_

#ifndef TANDEM_BASE_CHECKSUM_H_
#define TANDEM_BASE_CHECKSUM_H_

#include <cstdint>
#include <string_view>

namespace tandem::internal {

// The CRC-32C of `bytes`, after others whose own was `so_far`.
uint32_t Crc32c(std::string_view bytes, uint32_t so_far = 0);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_CHECKSUM_H_

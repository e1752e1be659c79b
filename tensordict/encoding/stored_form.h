// What the byte codec and the files have in common: their limits, and the
// dtypes that they hold.

#ifndef TANDEM_TENSORDICT_ENCODING_STORED_FORM_H_
#define TANDEM_TENSORDICT_ENCODING_STORED_FORM_H_

#include <ATen/core/Tensor.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tandem::internal {

inline constexpr size_t kMaxLevels = 32;
inline constexpr size_t kMaxDims = 64;
// In one level, and members of one lazy stack.
inline constexpr size_t kMaxEntries = 16384;

// The codec's number for a dtype is its position here. Only append.
inline constexpr std::array kStoredDtypes = {at::kBool,
                                             at::kByte,
                                             at::kChar,
                                             at::kShort,
                                             at::kInt,
                                             at::kLong,
                                             at::kHalf,
                                             at::kBFloat16,
                                             at::kFloat,
                                             at::kDouble,
                                             at::kComplexFloat,
                                             at::kComplexDouble,
                                             at::kUInt16,
                                             at::kUInt32,
                                             at::kUInt64,
                                             at::kComplexHalf,
                                             at::kFloat8_e5m2,
                                             at::kFloat8_e4m3fn,
                                             at::kFloat8_e5m2fnuz,
                                             at::kFloat8_e4m3fnuz,
                                             at::kFloat8_e8m0fnu};

// The rest throw for what cannot be stored, or cannot have been.

void CheckLimit(size_t count, size_t limit, const char* what);

// The position of the tensor's dtype in kStoredDtypes.
uint8_t StoredDtypeOf(std::string_view name, const at::Tensor& tensor);

// From a name such as "float32".
at::ScalarType DtypeNamed(std::string_view name);

// Also checks that a tensor can have this shape.
int64_t StoredBytes(at::IntArrayRef shape, at::ScalarType dtype);

// For a contiguous CPU tensor that was just read.
void CheckBools(const at::Tensor& tensor);

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_ENCODING_STORED_FORM_H_

// Simple passes over floats, of any size and alignment.

#ifndef TANDEM_KERNELS_ARRAYS_H_
#define TANDEM_KERNELS_ARRAYS_H_

#include <cstdint>
#include <span>

namespace tandem::internal::kernels {

// to += weight * from
void AddScaled(float weight, const float* from, std::span<float> to);

// to += share * (goal - to)
void MoveTowards(float share, const float* goal, std::span<float> to);

// to = clamp((from - mean) / deviation, -clip, clip), for rows that have a mean
// and a deviation for each column. NaN stays. The two must not overlap.
void Standardize(const float* from, std::span<const float> means,
                 const float* deviations, float clip, std::span<float> to);

// to[r][c] = from[r][c], and the same with +=. Strides count floats.
void CopyMatrix(const float* from, int64_t from_stride, int64_t rows,
                int64_t columns, float* to, int64_t to_stride);
void AddMatrix(const float* from, int64_t from_stride, int64_t rows,
               int64_t columns, float* to, int64_t to_stride);

// The same as CopyMatrix, for bytes that become floats.
void WidenMatrix(const uint8_t* from, int64_t from_stride, int64_t rows,
                 int64_t columns, float* to, int64_t to_stride);

// to[c][r] = from[r][c]. Strides count floats.
void Transpose(const float* from, int64_t from_stride, int64_t rows,
               int64_t columns, float* to, int64_t to_stride);

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_ARRAYS_H_

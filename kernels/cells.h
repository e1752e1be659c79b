// One step of a GRU or an LSTM, element by element. Gates are in libtorch's
// order.

#ifndef TANDEM_KERNELS_CELLS_H_
#define TANDEM_KERNELS_CELLS_H_

#include <array>
#include <cstdint>

namespace tandem::internal::kernels {

// Each array has `size` floats, a multiple of VectorLanes().
struct CellStep {
  bool lstm;
  int64_t size;
  // Three or four. Forward finds the input's linear maps there, and leaves the
  // gates. Backward leaves the gradients of those maps.
  std::array<float*, 4> gates;
  // The state that the step starts from: h for a GRU, and c for an LSTM.
  const float* before;
  // Forward fills it for Backward. A GRU's Backward leaves there the gradient
  // of the state's third linear map; the other maps have those of the input's.
  float* kept;
};

// With a and b the linear maps of the input and of h, and s the sigmoid:
//
//   GRU   r = s(a0 + b0), z = s(a1 + b1), n = tanh(a2 + r b2)
//         h' = n + z (h - n)
//   LSTM  i = s(a0 + b0), f = s(a1 + b1), g = tanh(a2 + b2), o = s(a3 + b3)
//         c' = f c + i g,  h' = o tanh(c')
//
// `from_state` has b, one gate after the other.
void StepCell(const CellStep& step, const float* from_state, float* h,
              float* c);

// Turns the gradients of h' and c' into those of h and c, but for what reaches
// h through b:
//
//   GRU   da2 = dh' (1 - z)(1 - n^2),  db2 = r da2,  da0 = da2 b2 r (1 - r)
//         da1 = dh' (h - n) z (1 - z),  dh = z dh'
//   LSTM  e = dc' + dh' o (1 - tanh(c')^2),  dc = f e
//         da0 = e g i (1 - i),  da1 = e c f (1 - f),  da2 = e i (1 - g^2)
//         da3 = dh' tanh(c') o (1 - o)
void StepCellBackward(const CellStep& step, float* h_gradient,
                      float* c_gradient);

}  // namespace tandem::internal::kernels

#endif  // TANDEM_KERNELS_CELLS_H_

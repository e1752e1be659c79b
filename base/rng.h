#ifndef TANDEM_BASE_RNG_H_
#define TANDEM_BASE_RNG_H_

#include <array>
#include <cstdint>

namespace tandem {

// A counter-based (Philox4x32-10) random number generator. Its output depends
// only on the seed, the sequence of forks that led to it, and how much has been
// drawn. A copy repeats the original's draws. Trivially copyable; not
// thread-safe.
class Rng {
 public:
  explicit Rng(uint64_t seed) : key_(seed) {}

  // The independent stream with this id, whatever has been drawn from this one.
  // It costs a few multiplications, so forking for each row of each step is
  // fine.
  [[nodiscard]] Rng Fork(uint64_t id) const {
    // A Feistel network: different ids give different streams, and so do
    // different parents.
    const uint64_t right = stream_ ^ Mix(id + 0x9E3779B97F4A7C15);
    Rng child(key_ ^ Mix(right + 0x3C6EF372FE94F82A));
    child.stream_ = right ^ Mix(child.key_ + 0xDAA66D2C7DDF743F);
    return child;
  }

  // A new independent stream on each call.
  [[nodiscard]] Rng Split() { return Fork(Bits64()); }

  uint32_t Bits32() {
    if (drawn_ % 4 == 0) Refill();
    return block_[drawn_++ % 4];
  }

  uint64_t Bits64() {
    const uint64_t high = Bits32();
    return (high << 32) | Bits32();
  }

  // In [0, 1), on a grid of 2^-24.
  float Uniform() { return static_cast<float>(Bits32() >> 8) * 0x1p-24F; }

  // In [low, high].
  float Uniform(float low, float high);

  // In [0, 1), on a grid of 2^-53.
  double UniformDouble() {
    return static_cast<double>(Bits64() >> 11) * 0x1p-53;
  }

  // In [low, high], both ends included, without bias. Throws if low > high.
  int64_t Integer(int64_t low, int64_t high);

  // With mean 0 and standard deviation 1.
  float Normal();

 private:
  static uint64_t Mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

  void Refill();

  uint64_t key_;
  uint64_t stream_ = 0;
  uint64_t drawn_ = 0;  // In 32-bit words.
  std::array<uint32_t, 4> block_{};
};

}  // namespace tandem

#endif  // TANDEM_BASE_RNG_H_

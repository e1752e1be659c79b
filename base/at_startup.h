#ifndef TANDEM_BASE_AT_STARTUP_H_
#define TANDEM_BASE_AT_STARTUP_H_

#define TANDEM_INTERNAL_PASTE(a, b) a##b
#define TANDEM_INTERNAL_JOIN(a, b) TANDEM_INTERNAL_PASTE(a, b)

// Evaluates an expression before `main`. The library that holds it needs
// `alwayslink = True`, since nothing refers to it.
#define TANDEM_INTERNAL_AT_STARTUP(...)                    \
  [[maybe_unused]] static const bool TANDEM_INTERNAL_JOIN( \
      kTandemStartup, __COUNTER__) = ((__VA_ARGS__), true)

#endif  // TANDEM_BASE_AT_STARTUP_H_

#ifndef TANDEM_BASE_AT_STARTUP_H_
#define TANDEM_BASE_AT_STARTUP_H_

namespace tandem::internal {

// While one is alive, this thread's registrations are Tandem's own. Those give
// way to a program's, which may have had the id before Tandem did.
class BuiltInScope {
 public:
  BuiltInScope() { ++Depth(); }
  BuiltInScope(const BuiltInScope&) = delete;
  BuiltInScope& operator=(const BuiltInScope&) = delete;
  ~BuiltInScope() { --Depth(); }

  static bool IsActive() { return Depth() > 0; }

 private:
  static int& Depth() {
    thread_local int depth = 0;
    return depth;
  }
};

}  // namespace tandem::internal

#define TANDEM_INTERNAL_PASTE(a, b) a##b
#define TANDEM_INTERNAL_JOIN(a, b) TANDEM_INTERNAL_PASTE(a, b)

// The build defines TANDEM_INTERNAL_BUILT_IN for the library's own sources.
#ifdef TANDEM_INTERNAL_BUILT_IN
#define TANDEM_INTERNAL_STARTUP_SCOPE ::tandem::internal::BuiltInScope()
#else
#define TANDEM_INTERNAL_STARTUP_SCOPE void()
#endif

// Evaluates an expression before `main`. The library that holds it needs
// `alwayslink = True`, since nothing refers to it.
#define TANDEM_INTERNAL_AT_STARTUP(...)                                   \
  [[maybe_unused]] static const bool TANDEM_INTERNAL_JOIN(kTandemStartup, \
                                                          __COUNTER__) =  \
      (TANDEM_INTERNAL_STARTUP_SCOPE, (__VA_ARGS__), true)

#endif  // TANDEM_BASE_AT_STARTUP_H_

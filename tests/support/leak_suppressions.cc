// LeakSanitizer asks for these by name. The blocks are those that LLVM's OpenMP
// runtime keeps for itself, and glibc's message of a failed dlsym on one of its
// threads. A leak of ours inside a parallel loop still counts.
// NOLINTNEXTLINE(*-reserved-identifier,*-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
  return "leak:___kmp_allocate\nleak:_dlerror_run\n";
}

// Or every program that it applies to would print a table.
// NOLINTNEXTLINE(*-reserved-identifier,*-identifier-naming)
extern "C" const char* __lsan_default_options() {
  return "print_suppressions=0";
}

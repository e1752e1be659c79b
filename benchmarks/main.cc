#include "benchmark/benchmark.h"
#include "tandem/base/init.h"

int main(int argc, char** argv) {
  tandem::Init(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}

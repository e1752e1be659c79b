#include "tandem/distributed/wire/identity.h"

#include <ATen/Version.h>
#include <elf.h>
#include <torch/version.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/accelerator.h"
#include "tandem/accelerator/precision.h"
#include "tandem/base/checksum.h"
#include "tandem/base/files/file.h"
#include "tandem/base/interpreter.h"
#include "tandem/kernels/switch.h"

namespace tandem::internal {

namespace {

template <typename T>
T ReadAt(const File& file, uint64_t offset) {
  std::array<char, sizeof(T)> bytes{};
  file.Read(static_cast<int64_t>(offset), bytes);
  return std::bit_cast<T>(bytes);
}

// Without reading the option, which a C++ model may not know.
std::string CodeIn(const Args& options) {
  for (const Args::Entry& entry : options.Given()) {
    if (entry.name == "code" && !entry.items.empty())
      return entry.items.front();
  }
  return "";
}

}  // namespace

uint32_t ThisBuild() {
  static const uint32_t build = [] {
    const File program =
        File::Open(CurrentInterpreter()
                       .value_or(Interpreter{.library = "/proc/self/exe"})
                       .library);
    const auto header = ReadAt<Elf64_Ehdr>(program, 0);
    // Stripping rewrites the headers.
    const uint64_t headers_end =
        header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);
    uint32_t checksum = 0;
    for (uint64_t offset = header.e_phoff; offset < headers_end;
         offset += sizeof(Elf64_Phdr)) {
      const auto segment = ReadAt<Elf64_Phdr>(program, offset);
      const auto start =
          static_cast<int64_t>(std::max(segment.p_offset, headers_end));
      const auto end =
          static_cast<int64_t>(segment.p_offset + segment.p_filesz);
      if (segment.p_type == PT_LOAD && end > start)
        checksum = Crc32c(program.Read(start, end - start), checksum);
    }
    return checksum;
  }();
  return build;
}

uint32_t BuildFor(const Job& job) {
  const std::optional<Interpreter> host = CurrentInterpreter();
  if (!host) return ThisBuild();
  return Crc32c(
      absl::StrCat(host->checksum(job.env_id, CodeIn(job.env_python)), " ",
                   host->checksum(job.model_id, CodeIn(job.model_args))),
      ThisBuild());
}

std::string ThisPlatform(at::Device device) {
  std::string platform = absl::StrCat(
      "libtorch ", TORCH_VERSION, " on ",
      c10::DeviceTypeName(device.type(), /*lower_case=*/true), " and ",
      at::get_cpu_capability(), ", kernels ",
      KernelsEnabled() ? absl::StrCat("on ", KernelInstructionSet()) : "off");
  if (CurrentPrecision() != Precision::kFloat32) {
    absl::StrAppend(&platform, ", in ",
                    PrecisionNames()[static_cast<size_t>(CurrentPrecision())]);
  }
  if (const Accelerator* accelerator = AcceleratorOf(device);
      accelerator != nullptr && device.has_index())
    absl::StrAppend(&platform, ", ", accelerator->Model(device.index()));
  return platform;
}

std::string UuidOf(at::Device device) {
  const Accelerator* accelerator = AcceleratorOf(device);
  return accelerator == nullptr ? "" : accelerator->Uuid(device.index());
}

}  // namespace tandem::internal

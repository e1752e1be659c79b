// Whatever is stored comes back identical.

#include <filesystem>

#include "absl/status/statusor.h"
#include "gtest/gtest.h"
#include "tandem/tensordict/consolidate.h"
#include "tandem/tensordict/encoding/codec.h"
#include "tandem/tensordict/files.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/files.h"
#include "tandem/tests/support/property.h"
#include "tandem/tests/tensordict/generators.h"

namespace tandem {
namespace {

using test::ForAll;
using test::Identical;
using test::Require;

void RequireSavedAs(const std::filesystem::path& path,
                    const TensorDict& expected) {
  for (const absl::StatusOr<TensorDict>& loaded :
       {Load(path), LoadMapped(path)}) {
    Require(test::IsOk(loaded));
    Require(Identical(*loaded, expected));
  }
}

TEST(RoundTrip, ThroughTheCodec) {
  ForAll([] {
    const TensorDict data = test::PickStorable();
    internal::ByteWriter out;
    internal::Encode(data, out);
    internal::ByteReader in(out.written());
    Require(Identical(internal::Decode(in), data));
    in.ExpectEnd();
  });
}

TEST(RoundTrip, ThroughAFolderThatHeldTheCaseBefore) {
  const std::filesystem::path path = test::NewFolder() / "data";
  ForAll([&] {
    const TensorDict data = test::PickStorable();
    Require(test::IsOk(Save(data, path)));
    RequireSavedAs(path, data);
  });
}

TEST(RoundTrip, ThroughASingleFile) {
  const std::filesystem::path path = test::NewFolder() / "data";
  ForAll([&] {
    const TensorDict data = test::PickStorable();
    Require(test::IsOk(SaveConsolidated(data, path)));
    RequireSavedAs(path, data);
  });
}

TEST(RoundTrip, ThroughOneBuffer) {
  ForAll([] {
    const TensorDict data = test::PickStorable();
    Require(Identical(Consolidate(Consolidate(data)), data));
  });
}

}  // namespace
}  // namespace tandem

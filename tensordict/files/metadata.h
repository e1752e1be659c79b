// The JSON fields that folders and single files share. Everything here throws.

#ifndef TANDEM_TENSORDICT_FILES_METADATA_H_
#define TANDEM_TENSORDICT_FILES_METADATA_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/tensordict/encoding/json.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// Python's class names.
inline constexpr std::string_view kDenseClass = "TensorDict";
inline constexpr std::string_view kLazyClass = "LazyStackedTensorDict";
inline constexpr std::string_view kUniformClass = "NonTensorData";
inline constexpr std::string_view kVaryingClass = "NonTensorStack";

// Of the folder, where it is Python's number too, and of the single file.
inline constexpr int64_t kFileFormatVersion = 1;
void CheckFormatVersion(int64_t version);

// Writes an object's fields in the order given, which Json would sort, and
// which is the order of a container's keys.
class ObjectWriter {
 public:
  ObjectWriter& Add(std::string_view name, const Json& value) {
    return AddText(name, value.dump());
  }
  ObjectWriter& AddText(std::string_view name, std::string_view json);
  std::string Finish() const { return absl::StrCat("{", fields_, "}"); }

 private:
  std::string fields_;
};

// Such as "torch.float32".
std::string PythonDtype(at::ScalarType dtype);
at::ScalarType DtypeFromPython(const Json& name);

// Null stands for no name.
Json NameAsJson(const std::string& name);
Json NamesAsJson(const TensorDict& data);

// A level without entries. Any device but null and "None" gives the CPU, and
// `names` may be null.
TensorDict NewLevel(const Json& batch_size, const Json& device,
                    const Json& names);

// From a level with the fields "stack_dim" and, perhaps, "stack_dim_name".
TensorDict NewLazyStack(std::vector<TensorDict> members, const Json& fields);

// Throws if `holder` has it already.
void AddEntry(const TensorDict& holder, const std::string& name,
              const TensorDict::Value& value);

// Counts levels and entries against the limits.
class Budget {
 public:
  static constexpr size_t kMaxTotalEntries = size_t{1} << 18;

  void Spend(size_t depth, size_t entries);

 private:
  size_t total_ = 0;
};

}  // namespace tandem::internal

#endif  // TANDEM_TENSORDICT_FILES_METADATA_H_

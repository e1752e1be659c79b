#include "tandem/tensordict/files/folder_reader.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/files/file_names.h"
#include "tandem/tensordict/files/metadata.h"

namespace tandem::internal {
namespace {

using Value = TensorDict::Value;

constexpr const char* kPickled =
    "its value is pickled, and only JSON can be read";

// One folder, with its meta.json parsed.
struct Folder {
  const File& handle;
  std::set<std::string> present;
  std::vector<std::string> order;
  Json meta;
  size_t depth;
};

// "TensorDict" from "<class 'tensordict._td.TensorDict'>", or nothing for a
// class of the user's.
std::string_view ClassIn(std::string_view type) {
  if (!type.starts_with("<class 'tensordict.")) return "";
  return absl::StripSuffix(type.substr(type.rfind('.') + 1), "'>");
}

void AddItems(const Json& lists, at::IntArrayRef shape,
              std::vector<std::string>& texts) {
  if (shape.empty()) {
    texts.push_back(lists.dump());
    return;
  }
  TORCH_CHECK(lists.is_array() && std::ssize(lists) == shape[0],
              "\"data\" does not have a list of ", shape[0],
              " values where its shape needs one");
  for (const Json& inner : lists) AddItems(inner, shape.slice(1), texts);
}

NonTensor ReadVarying(const Json& meta, at::IntArrayRef batch_size) {
  const Json& data = OptionalField(meta, "data");
  TORCH_CHECK(!data.is_string(), kPickled);
  // Python does not say where the dims end and lists that are values begin.
  c10::DimVector shape(batch_size);
  if (shape.empty()) shape.push_back(std::ssize(data));
  if (meta.contains("shape")) shape = AsShape(meta["shape"], "\"shape\"");
  std::vector<std::string> texts;
  AddItems(data, shape, texts);
  if (texts.empty()) return SpreadOver(NonTensor::FromJson("null"), shape);
  return FromTexts(texts, at::arange(std::ssize(texts), at::kLong).view(shape));
}

class FolderReader {
 public:
  explicit FolderReader(TensorReader& tensors) : tensors_(tensors) {}

  // `batch_size` is that of the level that holds it.
  Value Read(const File& handle, size_t depth, at::IntArrayRef batch_size) {
    Folder folder = {
        .handle = handle, .present = handle.List(), .depth = depth};
    if (!folder.present.contains(kMetaName)) {
      handle.Fail(absl::StatusCode::kDataLoss,
                  "it has no meta.json, so it is no saved TensorDict");
    }
    const File file = handle.OpenFile(kMetaName);
    return Blaming(file, [&]() -> Value {
      TORCH_CHECK(std::cmp_less_equal(file.size(), kMaxJsonBytes),
                  "it may take at most ", kMaxJsonBytes >> 20, " MiB");
      folder.meta = ParseJson(file.Read(0, file.size()), &folder.order);
      const std::string& type = StringField(folder.meta, "_type");
      if (const Json& version = OptionalField(folder.meta, "_format_version");
          version.is_number()) {
        CheckFormatVersion(AsInteger(version, "\"_format_version\""));
      }

      const std::string_view name = ClassIn(type);
      if (name == kDenseClass) return ReadEntries(folder);
      if (name == kLazyClass) return ReadMembers(folder);
      if (name == kVaryingClass) return ReadVarying(folder.meta, batch_size);
      if (name == kUniformClass || name == "MetaData") {
        TORCH_CHECK(folder.meta.contains("data"), kPickled);
        return NonTensor::FromJson(folder.meta["data"].dump());
      }
      TORCH_CHECK(folder.present.contains("_tensordict"), "the type ",
                  Quoted(type), " is not supported");
      return ReadTensorClass(folder);
    });
  }

  TensorDict ReadContainer(const File& handle, size_t depth) {
    const Value value = Read(handle, depth, {});
    if (value.nested() == nullptr) {
      handle.Fail(absl::StatusCode::kDataLoss,
                  "it holds a non-tensor value, where a TensorDict should be");
    }
    return *value.nested();
  }

 private:
  TensorDict ReadEntries(const Folder& folder) {
    const Json& meta = folder.meta;
    TensorDict data =
        NewLevel(OptionalField(meta, "shape"), OptionalField(meta, "device"),
                 OptionalField(meta, "_names"));
    std::vector<std::string> keys = folder.order;
    std::erase_if(
        keys, [&](const std::string& key) { return !meta[key].is_object(); });
    budget_.Spend(folder.depth, keys.size());

    std::vector<StoredKey> stored;
    for (const std::string& key : keys) {
      TORCH_CHECK(!key.empty(), "a key is empty");
      if (IsFolder(meta[key]) || BytesOf(key, meta[key]) > 0)
        stored.push_back({.key = key, .is_folder = IsFolder(meta[key])});
    }
    const std::vector<std::string> names = NamesToRead(stored, folder.present);
    size_t next = 0;
    for (const std::string& key : keys) {
      const bool on_disk = next < stored.size() && stored[next].key == key;
      AddEntry(data, key,
               ReadEntry(folder, meta[key], on_disk ? &names[next++] : nullptr,
                         data.batch_size()));
    }
    return data;
  }

  static bool IsFolder(const Json& entry) { return entry.contains("type"); }

  // Checks a tensor's entry.
  static int64_t BytesOf(const std::string& key, const Json& entry) {
    try {
      TORCH_CHECK(OptionalField(entry, "is_nested") != true,
                  "ragged tensors are not supported");
      return StoredBytes(AsShape(OptionalField(entry, "shape"), "\"shape\""),
                         DtypeFromPython(OptionalField(entry, "dtype")));
    } catch (const c10::Error& error) {
      TORCH_CHECK(false, Quoted(key), ": ", error.msg());
    }
  }

  // Without a `name`, it is a tensor that has no elements.
  Value ReadEntry(const Folder& folder, const Json& entry,
                  const std::string* name, at::IntArrayRef batch_size) {
    if (name != nullptr) RequirePresent(folder, *name);
    if (name != nullptr && IsFolder(entry)) {
      return Read(folder.handle.OpenFolder(*name), folder.depth + 1,
                  batch_size);
    }
    const c10::DimVector shape = AsShape(entry["shape"], "\"shape\"");
    const at::ScalarType dtype = DtypeFromPython(entry["dtype"]);
    if (name == nullptr) return at::empty(shape, dtype);
    return tensors_.Read(folder.handle.OpenFile(*name, tensors_.writes()), 0,
                         shape, dtype);
  }

  static void RequirePresent(const Folder& folder, const std::string& name) {
    if (folder.present.contains(name)) return;
    throw StatusError(
        absl::StatusCode::kDataLoss,
        absl::StrCat(Printable((folder.handle.path() / name).string()),
                     " is missing"));
  }

  TensorDict ReadMembers(const Folder& folder) {
    // Python does not say how many there are, so only a gap shows that one is
    // lost.
    int64_t count = 0;
    for (const std::string& name : folder.present) {
      if (uint32_t number = 0;
          absl::SimpleAtoi(name, &number) && std::to_string(number) == name) {
        count = std::max(count, int64_t{number} + 1);
      }
    }
    if (folder.meta.contains("members")) {
      count = std::max<int64_t>(
          0, AsInteger(folder.meta["members"], "\"members\""));
    }
    budget_.Spend(folder.depth, count);
    std::vector<TensorDict> members;
    for (int64_t i = 0; i < count; ++i) {
      RequirePresent(folder, std::to_string(i));
      members.push_back(ReadContainer(
          folder.handle.OpenFolder(std::to_string(i)), folder.depth + 1));
    }
    return NewLazyStack(std::move(members), folder.meta);
  }

  // Its tensors are in a subfolder, and its other fields in meta.json.
  TensorDict ReadTensorClass(const Folder& folder) {
    TORCH_CHECK(!folder.present.contains("other.pickle"),
                "some of its fields are pickled, and only JSON can be read");
    budget_.Spend(folder.depth, folder.order.size());
    TensorDict data = ReadContainer(folder.handle.OpenFolder("_tensordict"),
                                    folder.depth + 1);
    for (const std::string& key : folder.order) {
      if (key != "_type" && !data.Contains(key))
        data.Set(key, NonTensor::FromJson(folder.meta[key].dump()));
    }
    return data;
  }

  TensorReader& tensors_;
  Budget budget_;
};

}  // namespace

TensorDict ReadFolder(const File& folder, TensorReader& tensors) {
  return FolderReader(tensors).ReadContainer(folder, 1);
}

}  // namespace tandem::internal

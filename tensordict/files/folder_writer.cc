#include "tandem/tensordict/files/folder_writer.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/files/file_names.h"
#include "tandem/tensordict/files/metadata.h"
#include "tandem/tensordict/files/tensor_io.h"

namespace tandem::internal {
namespace {

std::string PythonType(std::string_view module, std::string_view name) {
  return absl::StrCat("<class 'tensordict.", module, ".", name, "'>");
}

// Python's NonTensorData always has the batch size of its holder.
bool IsOneValue(const NonTensor& values, const TensorDict& holder) {
  return values.IsUniform() && values.shape() == holder.batch_size();
}

void AppendLists(const std::vector<std::string>& texts, const int64_t*& pick,
                 at::IntArrayRef shape, std::string& json) {
  TORCH_CHECK(json.size() <= kMaxJsonBytes,
              "a non-tensor entry may take at most ", kMaxJsonBytes >> 20,
              " MiB");
  if (shape.empty()) {
    json += texts[*pick++];
    return;
  }
  json += '[';
  for (int64_t i = 0; i < shape[0]; ++i) {
    if (i > 0) json += ',';
    AppendLists(texts, pick, shape.slice(1), json);
  }
  json += ']';
}

void Finish(const File& folder, const ObjectWriter& meta) {
  const File file = folder.NewFile(kMetaName);
  file.Append(meta.Finish());
  file.Sync();
  folder.Sync();
}

void WriteNonTensor(const NonTensor& values, const TensorDict& holder,
                    const File& folder) {
  ObjectWriter meta;
  if (IsOneValue(values, holder)) {
    meta.Add("_type", PythonType("tensorclass", kUniformClass))
        .AddText("data", values.AsJson());
    meta.Add("_metadata", nullptr).Add("_is_non_tensor", true);
  } else {
    const auto& [texts, picks] = NonTensorAccess::CodeOf(values);
    const at::Tensor listed = picks.contiguous();
    const auto* pick = listed.const_data_ptr<int64_t>();
    std::string lists;
    AppendLists(*texts, pick, values.shape(), lists);
    meta.Add("_type", PythonType("tensorclass", kVaryingClass))
        .Add("stack_dim", 0)
        .Add("device", nullptr);
    meta.AddText("data", lists).Add("shape", values.shape().vec());
  }
  Finish(folder, meta);
}

class FolderWriter {
 public:
  explicit FolderWriter(Contents contents) : contents_(contents) {}

  void Write(const TensorDict& data, const File& folder, size_t depth) {
    budget_.Spend(depth,
                  Level::Of(data).entries.size() + data.members().size());
    StoredBytes(data.batch_size(), at::kByte);
    ObjectWriter meta = data.is_lazy() ? WriteMembers(data, folder, depth)
                                       : WriteEntries(data, folder, depth);
    if (data.is_lazy() || !data.Contains("_format_version"))
      meta.Add("_format_version", kFileFormatVersion);
    Finish(folder, meta);
  }

 private:
  ObjectWriter WriteMembers(const TensorDict& stack, const File& folder,
                            size_t depth) {
    for (size_t i = 0; i < stack.members().size(); ++i)
      Write(stack.members()[i], folder.NewFolder(std::to_string(i)), depth + 1);
    return ObjectWriter()
        .Add("_type", PythonType("_lazy", kLazyClass))
        .Add("stack_dim", stack.stack_dim())
        .Add("stack_dim_name", NameAsJson(stack.names()[stack.stack_dim()]))
        .Add("members", stack.members().size());
  }

  ObjectWriter WriteEntries(const TensorDict& data, const File& folder,
                            size_t depth) {
    const Level& level = Level::Of(data);
    std::vector<StoredKey> keys;
    for (const auto& [name, value] : level.entries) {
      const bool taken = name == "shape" || name == "device" ||
                         name == "_type" ||
                         (name == "_names" && !level.names.empty());
      TORCH_CHECK(
          !taken, "the key ", Quoted(name),
          " would be lost, since the format uses it for itself; rename it");
      CheckUtf8(name);
      keys.push_back({.key = name, .is_folder = value.tensor() == nullptr});
    }
    const std::vector<std::string> names = NamesToWrite(keys);

    ObjectWriter meta;
    for (size_t i = 0; i < names.size(); ++i) {
      const auto& [key, value] = level.entries[i];
      if (const at::Tensor* tensor = value.tensor()) {
        StoredDtypeOf(key, *tensor);
        meta.Add(key, {{"device", "cpu"},
                       {"shape", tensor->sizes().vec()},
                       {"dtype", PythonDtype(tensor->scalar_type())},
                       {"is_nested", false}});
        if (tensor->numel() > 0) WriteTensor(*tensor, folder.NewFile(names[i]));
      } else if (const TensorDict* nested = value.nested()) {
        meta.Add(key, {{"type", nested->is_lazy() ? kLazyClass : kDenseClass}});
        Write(*nested, folder.NewFolder(names[i]), depth + 1);
      } else {
        meta.Add(key, {{"type", IsOneValue(*value.non_tensor(), data)
                                    ? kUniformClass
                                    : kVaryingClass}});
        WriteNonTensor(*value.non_tensor(), data, folder.NewFolder(names[i]));
      }
    }
    meta.Add("shape", data.batch_size().vec())
        .Add("device", data.device() ? "cpu" : "None")
        .Add("_type", PythonType("_td", kDenseClass));
    if (!level.names.empty()) meta.Add("_names", NamesAsJson(data));
    return meta;
  }

  void WriteTensor(const at::Tensor& tensor, const File& file) const {
    if (contents_ == Contents::kZeros) {
      file.Reserve(static_cast<int64_t>(tensor.nbytes()));
    } else {
      AppendTensor(tensor, file);
    }
    file.Sync();
  }

  Contents contents_;
  Budget budget_;
};

}  // namespace

void WriteFolder(const TensorDict& data, const File& folder,
                 Contents contents) {
  FolderWriter(contents).Write(data, folder, 1);
}

}  // namespace tandem::internal

#include "tandem/tensordict/files/single_file.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/bytes.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/core/level.h"
#include "tandem/tensordict/core/non_tensor_ops.h"
#include "tandem/tensordict/core/traverse.h"
#include "tandem/tensordict/encoding/stored_form.h"
#include "tandem/tensordict/files/metadata.h"

namespace tandem::internal {
namespace {

using Value = TensorDict::Value;

// With the version, it ends the tensors' bytes. Python ignores bytes that no
// tensor claims, but no JSON field.
constexpr std::string_view kMark = "TNDMFILE";
constexpr int64_t kWord = sizeof(int64_t);

// Any other field of a level is a nested one.
bool IsOwnField(std::string_view name) {
  return name == "cls" || name == "cls_metadata" || name == "leaves" ||
         name == "non_tensors" || name == "size";
}

// Python stores the parts of a ragged tensor under such keys.
bool IsRagged(std::string_view name) { return name.starts_with("<NJT"); }

// Differing non-tensor values take memory to load that the file's size does not
// account for.
void CountVarying(at::IntArrayRef shape, size_t& total) {
  total += StoredBytes(shape, at::kByte);
  CheckLimit(total, size_t{1} << 24,
             "elements in non-tensor entries that vary");
}

class SingleFileWriter {
 public:
  explicit SingleFileWriter(const File& file) : file_(file) {}

  // Appends the tensors, and returns the JSON.
  std::string Write(const TensorDict& data, size_t depth) {
    StoredBytes(data.batch_size(), at::kByte);
    if (!data.is_lazy()) {
      const Json fields = {{"device", data.device() ? Json("cpu") : Json()},
                           {"names", NamesAsJson(data)},
                           {"batch_size", data.batch_size().vec()},
                           {"is_locked", false}};
      return WriteLevel(kDenseClass, fields, data.Entries(), depth);
    }
    const std::vector<Value> members(data.members().begin(),
                                     data.members().end());
    return WriteStack(kLazyClass, members, data.stack_dim(),
                      data.names()[data.stack_dim()], depth);
  }

 private:
  std::string WriteStack(std::string_view type,
                         const std::vector<Value>& members, int64_t dim,
                         const std::string& dim_name, size_t depth) {
    std::vector<TensorDict::Entry> entries;
    entries.reserve(members.size());
    for (const Value& member : members)
      entries.push_back({std::to_string(entries.size()), member});
    return WriteLevel(type,
                      {{"stack_dim", dim},
                       {"stack_dim_name", NameAsJson(dim_name)},
                       {"is_locked", false}},
                      entries, depth);
  }

  std::string WriteLevel(std::string_view type, const Json& fields,
                         const std::vector<TensorDict::Entry>& entries,
                         size_t depth) {
    budget_.Spend(depth, entries.size());
    ObjectWriter leaves;
    ObjectWriter non_tensors;
    ObjectWriter level;
    for (const auto& [name, value] : entries) {
      const NonTensor* values = value.non_tensor();
      const bool is_level = value.nested() != nullptr ||
                            (values != nullptr && !values->IsUniform());
      TORCH_CHECK(
          is_level ? !IsOwnField(name) : !IsRagged(name), "the key ",
          Quoted(name),
          " would be lost, since the format uses it for itself; rename it");
      if (value.tensor() != nullptr) {
        leaves.Add(name, WriteTensor(name, *value.tensor()));
      } else if (value.nested() != nullptr) {
        level.AddText(name, Write(*value.nested(), depth + 1));
      } else if (!is_level) {
        non_tensors.AddText(
            name, absl::StrCat("[", values->AsJson(), ",",
                               Json(values->shape().vec()).dump(), ",null]"));
      } else {
        CheckLimit(values->shape()[0], kMaxEntries,
                   "differing non-tensor values along a dim of a single file");
        CountVarying(values->shape(), varying_);
        std::vector<Value> rows;
        for (int64_t i = 0; i < values->shape()[0]; ++i)
          rows.push_back(SelectAlong(value, 0, i));
        level.AddText(name, WriteStack(kVaryingClass, rows, 0, "", depth + 1));
      }
    }
    return level.Add("cls", type)
        .AddText("non_tensors", non_tensors.Finish())
        .AddText("leaves", leaves.Finish())
        .Add("cls_metadata", fields)
        .Finish();
  }

  Json WriteTensor(const std::string& name, const at::Tensor& tensor) {
    StoredDtypeOf(name, tensor);
    const size_t start =
        std::exchange(written_, AlignUp(written_ + tensor.nbytes()));
    const size_t padding = written_ - start - tensor.nbytes();
    AppendTensor(tensor, file_);
    file_.Append(std::string(padding, '\0'));
    return Json::array({PythonDtype(tensor.scalar_type()), tensor.sizes().vec(),
                        start, written_, padding});
  }

  const File& file_;
  size_t written_ = 0;
  size_t varying_ = 0;
  Budget budget_;
};

class SingleFileReader {
 public:
  SingleFileReader(const File& file, int64_t data_size, TensorReader& tensors)
      : file_(file), data_size_(data_size), tensors_(tensors) {}

  Value Read(const Json& level, size_t depth) {
    const std::string& type = StringField(level, "cls");
    const Json& fields = Field(level, "cls_metadata", Json::value_t::object);
    TORCH_CHECK(
        type == kDenseClass || type == kLazyClass || type == kVaryingClass,
        "the type ", Quoted(type), " is not supported");
    const std::vector<TensorDict::Entry> entries = ReadEntries(level, depth);
    if (type == kDenseClass) {
      const TensorDict data = NewLevel(OptionalField(fields, "batch_size"),
                                       OptionalField(fields, "device"),
                                       OptionalField(fields, "names"));
      for (const auto& [name, value] : entries) AddEntry(data, name, value);
      return data;
    }

    std::map<std::string, Value> by_name;
    for (const auto& [name, value] : entries) by_name.emplace(name, value);
    std::vector<TensorDict> members;
    while (members.size() < entries.size()) {
      const auto found = by_name.find(std::to_string(members.size()));
      TORCH_CHECK(found != by_name.end(), "a stack lacks its member ",
                  members.size());
      const Value& member = found->second;
      TORCH_CHECK(type == kLazyClass ? member.nested() != nullptr
                                     : member.non_tensor() != nullptr,
                  "a ", type, " cannot have ", KindOf(member), " as a member");
      members.push_back(type == kLazyClass
                            ? *member.nested()
                            : TensorDict(member.shape()).Set("values", member));
    }
    const TensorDict stack = NewLazyStack(std::move(members), fields);
    if (type == kLazyClass) return stack;
    CountVarying(stack.batch_size(), varying_);
    return stack.GetNonTensor("values");
  }

 private:
  // The tensors in the order of their bytes, and then the rest by name.
  std::vector<TensorDict::Entry> ReadEntries(const Json& level, size_t depth) {
    const Json& leaves = Field(level, "leaves", Json::value_t::object);
    const Json& non_tensors =
        Field(level, "non_tensors", Json::value_t::object);
    std::vector<std::string> nested;
    for (const auto& [name, inner] : level.items()) {
      if (!IsOwnField(name)) nested.push_back(name);
    }
    budget_.Spend(depth, leaves.size() + non_tensors.size() + nested.size());

    std::multimap<int64_t, std::string> by_start;
    for (const auto& [name, leaf] : leaves.items()) {
      TORCH_CHECK(!IsRagged(name), Quoted(name),
                  ": ragged tensors are not supported");
      TORCH_CHECK(leaf.is_array() && leaf.size() == 5, Quoted(name),
                  " must be [dtype, shape, start, stop, padding]");
      by_start.emplace(AsInteger(leaf[2], "a tensor's start"), name);
    }
    std::vector<TensorDict::Entry> entries;
    entries.reserve(by_start.size() + non_tensors.size() + nested.size());
    for (const auto& [start, name] : by_start)
      entries.push_back({name, ReadTensor(name, leaves[name], start)});
    for (const auto& [name, entry] : non_tensors.items()) {
      TORCH_CHECK(entry.is_array() && entry.size() == 3, Quoted(name),
                  " must be [value, batch size, device]");
      entries.push_back({name, SpreadOver(NonTensor::FromJson(entry[0].dump()),
                                          AsShape(entry[1], "a batch size"))});
    }
    for (const std::string& name : nested)
      entries.push_back({name, Read(level[name], depth + 1)});
    return entries;
  }

  at::Tensor ReadTensor(const std::string& name, const Json& leaf,
                        int64_t start) {
    const at::ScalarType dtype = DtypeFromPython(leaf[0]);
    const c10::DimVector shape = AsShape(leaf[1], "a tensor's shape");
    const int64_t stop = AsInteger(leaf[3], "a tensor's stop");
    const int64_t bytes = StoredBytes(shape, dtype);
    TORCH_CHECK(start >= 0 && start <= stop && stop <= data_size_ &&
                    bytes <= stop - start,
                Quoted(name), " needs ", bytes, " bytes from ", start, " to ",
                stop, ", and the tensors end at ", data_size_);
    // Or a small file could stand for any amount of memory.
    claimed_ += bytes;
    TORCH_CHECK(claimed_ <= data_size_, Quoted(name),
                " overlaps another tensor");
    return tensors_.Read(file_, start, shape, dtype);
  }

  const File& file_;
  int64_t data_size_;
  TensorReader& tensors_;
  Budget budget_;
  int64_t claimed_ = 0;
  size_t varying_ = 0;
};

int64_t WordBefore(const File& file, int64_t end) {
  return ByteReader(file.Read(end - kWord, kWord)).Read<int64_t>();
}

}  // namespace

void WriteSingleFile(const TensorDict& data, const File& file) {
  const std::string json = SingleFileWriter(file).Write(data, 1);
  ByteWriter end;
  end.WriteRaw(kMark);
  end.Write(kFileFormatVersion);
  end.WriteRaw(json);
  end.Write<int64_t>(std::ssize(json));
  file.Append(end.written());
  file.Sync();
}

TensorDict ReadSingleFile(const File& file, TensorReader& tensors) {
  return Blaming(file, [&] {
    const int64_t length =
        file.size() < kWord ? 0 : WordBefore(file, file.size());
    TORCH_CHECK(length > 0 && length <= file.size() - kWord,
                "it is no consolidated TensorDict, or it is cut short");
    TORCH_CHECK(std::cmp_less_equal(length, kMaxJsonBytes),
                "its metadata may take at most ", kMaxJsonBytes >> 20, " MiB");
    const int64_t data_end = file.size() - kWord - length;
    if (data_end >= 2 * kWord &&
        file.Read(data_end - 2 * kWord, kWord) == kMark) {
      CheckFormatVersion(WordBefore(file, data_end));
    }
    const Value value = SingleFileReader(file, data_end, tensors)
                            .Read(ParseJson(file.Read(data_end, length)), 1);
    TORCH_CHECK(value.nested() != nullptr,
                "it holds non-tensor values, where a TensorDict should be");
    return *value.nested();
  });
}

}  // namespace tandem::internal

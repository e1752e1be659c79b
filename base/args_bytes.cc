#include "tandem/base/args_bytes.h"

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tandem::internal {

void WriteTexts(ByteWriter& out, std::span<const std::string> texts) {
  out.Write<uint64_t>(texts.size());
  for (const std::string& text : texts) out.WriteString(text);
}

std::vector<std::string> ReadTexts(ByteReader& in) {
  std::vector<std::string> texts;
  for (auto count = in.Read<uint64_t>(); count > 0; --count)
    texts.emplace_back(in.ReadString());
  return texts;
}

void WriteEntries(ByteWriter& out, const std::vector<Args::Entry>& entries) {
  out.Write<uint64_t>(entries.size());
  for (const Args::Entry& entry : entries) {
    out.WriteString(entry.name);
    WriteTexts(out, entry.items);
    out.Write(entry.is_list);
    out.WriteString(entry.place);
  }
}

std::vector<Args::Entry> ReadEntries(ByteReader& in) {
  std::vector<Args::Entry> entries;
  for (auto count = in.Read<uint64_t>(); count > 0; --count) {
    entries.push_back({std::string(in.ReadString()), ReadTexts(in),
                       in.ReadBool(), std::string(in.ReadString())});
  }
  return entries;
}

Args ReadArgs(ByteReader& in) {
  Args args;
  for (Args::Entry& entry : ReadEntries(in)) args.Set(std::move(entry));
  return args;
}

std::string EntriesAsBytes(const std::vector<Args::Entry>& entries) {
  ByteWriter out;
  WriteEntries(out, entries);
  return std::string(out.written());
}

Args ArgsFromBytes(std::string_view bytes) {
  ByteReader in(bytes);
  return ReadArgs(in);
}

Args WithChanges(const Args& args, std::span<const Args::Entry> changes) {
  Args copy;
  for (Args::Entry& entry : args.Given()) copy.Set(std::move(entry));
  for (const Args::Entry& entry : changes) copy.Erase(entry.name);
  for (const Args::Entry& entry : changes) copy.Set(entry);
  return copy;
}

Args InForce(const Args& section) {
  Args copy;
  for (Args::Entry& entry : section.Resolved()) copy.Set(std::move(entry));
  return copy;
}

}  // namespace tandem::internal

// Copying options, also as fields of a message between processes. Readers throw
// as ByteReader does.
#ifndef TANDEM_BASE_ARGS_BYTES_H_
#define TANDEM_BASE_ARGS_BYTES_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/bytes.h"

namespace tandem::internal {

void WriteTexts(ByteWriter& out, std::span<const std::string> texts);
std::vector<std::string> ReadTexts(ByteReader& in);

void WriteEntries(ByteWriter& out, const std::vector<Args::Entry>& entries);
std::vector<Args::Entry> ReadEntries(ByteReader& in);

// What WriteEntries wrote, as given options.
Args ReadArgs(ByteReader& in);

// The same two, for a message that has nothing else.
std::string EntriesAsBytes(const std::vector<Args::Entry>& entries);
Args ArgsFromBytes(std::string_view bytes);

// A copy of the given options that shares nothing with `args`, and in which
// each of `changes` replaces the option or the section of its name.
Args WithChanges(const Args& args, std::span<const Args::Entry> changes = {});

// The options that have been read, with their resolved values, as given ones.
Args InForce(const Args& section);

}  // namespace tandem::internal

#endif  // TANDEM_BASE_ARGS_BYTES_H_

// Specs as UTF-8 JSON, to be stored or sent. docs/specs.md has the format.

#ifndef TANDEM_SPECS_SPEC_JSON_H_
#define TANDEM_SPECS_SPEC_JSON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tandem/specs/composite.h"
#include "tandem/specs/spec.h"

namespace tandem {

// Throws for a key that is not UTF-8.
std::string ToJson(const Spec& spec);
std::string ToJson(const Composite& spec);

// The inverses of ToJson. Malformed input is InvalidArgument.
absl::StatusOr<Spec> SpecFromJson(std::string_view json);
absl::StatusOr<Composite> CompositeFromJson(std::string_view json);

}  // namespace tandem

#endif  // TANDEM_SPECS_SPEC_JSON_H_

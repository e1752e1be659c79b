#include "tandem/tensordict/encoding/json.h"

#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/text.h"
#include "tandem/tensordict/encoding/stored_form.h"

namespace tandem::internal {
namespace {

// A pass that builds nothing. The library's copy and dump recurse, so depth has
// to be refused before there is a tree.
class JsonValidator final : public Json::json_sax_t {
 public:
  JsonValidator(std::vector<std::string>* order, int max_depth)
      : order_(order), max_depth_(max_depth) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(int64_t /*value*/) override { return true; }
  bool number_unsigned(uint64_t /*value*/) override { return true; }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return true;
  }
  bool string(std::string& /*value*/) override { return true; }
  bool binary(Json::binary_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return Open(); }
  bool start_array(size_t /*size*/) override { return Open(); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(std::string& name) override {
    TORCH_CHECK(open_.back().insert(name).second, "the key ", Quoted(name),
                " appears twice");
    if (order_ != nullptr && open_.size() == 1) order_->push_back(name);
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    // The library quotes the input, at any length.
    constexpr size_t kMaxShown = 200;
    const std::string_view message = error.what();
    TORCH_CHECK(false, "invalid JSON at byte ", position, ": ",
                Printable(message.substr(message.find("] ") + 2, kMaxShown)));
  }

 private:
  bool Open() {
    TORCH_CHECK(std::ssize(open_) < max_depth_, "JSON may be nested at most ",
                max_depth_, " deep");
    open_.emplace_back();
    return true;
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  std::vector<std::string>* order_;
  int max_depth_;
  std::vector<std::set<std::string>> open_;  // The keys so far at each depth.
};

}  // namespace

Json ParseJson(std::string_view text, std::vector<std::string>* order,
               int max_depth) {
  TORCH_CHECK(text.size() <= kMaxJsonBytes, "JSON may take at most ",
              kMaxJsonBytes >> 20, " MiB");
  JsonValidator validator(order, max_depth);
  Json::sax_parse(text, &validator);
  return Json::parse(text);
}

const Json& OptionalField(const Json& object, std::string_view name) {
  static const Json* const absent = new Json();
  const auto found = object.find(name);
  return found == object.end() ? *absent : *found;
}

const Json& Field(const Json& object, std::string_view name,
                  Json::value_t type) {
  const Json& value = OptionalField(object, name);
  TORCH_CHECK(value.type() == type, "the field ", Quoted(name),
              " must be of the type ", Json(type).type_name(), ", but is ",
              object.contains(name) ? value.type_name() : "missing");
  return value;
}

const std::string& StringField(const Json& object, std::string_view name) {
  return Field(object, name, Json::value_t::string)
      .get_ref<const std::string&>();
}

int64_t AsInteger(const Json& value, std::string_view what) {
  TORCH_CHECK(value.is_number_integer() &&
                  (!value.is_number_unsigned() ||
                   std::in_range<int64_t>(value.get<uint64_t>())),
              what, " must be an int64, not ", Quoted(value.dump()));
  return value.get<int64_t>();
}

c10::DimVector AsShape(const Json& value, std::string_view what) {
  TORCH_CHECK(value.is_array(), what, " must be a list of sizes, not ",
              Quoted(value.dump()));
  c10::DimVector shape;
  for (const Json& size : value)
    shape.push_back(AsInteger(size, absl::StrCat("each size in ", what)));
  StoredBytes(shape, at::kByte);
  return shape;
}

void CheckUtf8(std::string_view text) {
  try {
    Json(text).dump();
  } catch (const Json::type_error&) {
    TORCH_CHECK(false, Quoted(text), " is not valid UTF-8");
  }
}

}  // namespace tandem::internal

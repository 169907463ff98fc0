#include <fmt/format.h>

#include <algorithm>

#include "trodden/support/error.hpp"
#include "trodden/support/json.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden {
namespace {

/// Builds a value as nlohmann's own parser does, but caps the depth and keeps large integers exact.
class ValueBuilder {
 public:
  explicit ValueBuilder(int max_depth) : max_depth_(static_cast<size_t>(max_depth)) {}

  Json root;
  std::string problem;
  std::optional<size_t> problem_offset;

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& digits) {
    if (digits.find_first_of(".eE") != std::string::npos) return add(value);
    return add(Json::binary({digits.begin(), digits.end()}));
  }
  bool string(std::string& value) { return add(value); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Json::value_t::object); }
  bool start_array(size_t /*size*/) { return open(Json::value_t::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& name) {
    auto& members = open_.back()->get_ref<Json::object_t&>();
    member_ = &members.try_emplace(members.end(), name)->second;
    return true;
  }
  bool parse_error(size_t position, const std::string& /*token*/, const Json::exception& error) {
    const std::string_view message = error.what();
    const size_t dash = message.find(" - ");
    const std::string_view cause = message.substr(dash == message.npos ? message.find(']') + 2 : dash + 3);
    problem = abbreviated(cause.substr(0, cause.find("; last read")), 120);
    problem_offset = position > 0 ? position - 1 : 0;
    return false;
  }

 private:
  Json& next_slot() {
    if (open_.empty()) return root;
    return open_.back()->is_array() ? open_.back()->emplace_back() : *member_;
  }
  bool add(Json value) {
    next_slot() = std::move(value);
    return true;
  }
  bool open(Json::value_t type) {
    if (open_.size() == max_depth_) {
      problem = fmt::format("nested deeper than the limit of {} levels", max_depth_);
      return false;
    }
    open_.push_back(&(next_slot() = Json(type)));
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  size_t max_depth_;
  std::vector<Json*> open_;
  Json* member_ = nullptr;
};

bool build_value(std::string_view text, ValueBuilder& builder) {
  // nlohmann takes a NUL byte for the end of the text.
  if (const size_t nul = text.find('\0'); nul != text.npos) {
    builder.problem = "a NUL byte";
    builder.problem_offset = nul;
    return false;
  }
  return Json::sax_parse(text.data(), text.data() + text.size(), &builder);
}

std::string describe_position(std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  const size_t column = code_point_count(before.substr(before.rfind('\n') + 1)) + 1;
  if (!contains(trim(text), "\n")) return fmt::format("column {}", column);
  return fmt::format("line {}, column {}", std::count(before.begin(), before.end(), '\n') + 1, column);
}

/// The usual slips in JSON that a person typed or pasted.
std::string hint_for_slip(std::string_view before, std::string_view rest) {
  if (rest.starts_with("```")) return "Remove the Markdown code fence.";
  if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with("#"))
    return "JSON has no comments.";
  if (rest.starts_with("'") || rest.starts_with("“")) return "JSON strings take straight double quotes.";
  const bool closes = rest.starts_with("}") || rest.starts_with("]");
  return closes && trim(before).ends_with(",") ? "Remove the comma before it." : "";
}

}  // namespace

Json parse_json(std::string_view text, int max_depth) {
  ValueBuilder builder(max_depth);
  if (build_value(text, builder)) return std::move(builder.root);
  if (!builder.problem_offset) throw Error("JSON " + builder.problem);

  const size_t offset = std::min(*builder.problem_offset, text.size());
  for (const std::string_view word : {"NaN", "Infinity"}) {
    if (text.substr(offset).starts_with(word)) {
      throw Error(
          fmt::format("invalid JSON at {}: {} is not a JSON value", describe_position(text, offset), word),
          "Write null or a string in its place. In Python, json.dumps(..., allow_nan=False) finds it.");
    }
  }
  throw Error(fmt::format("invalid JSON at {}: {}", describe_position(text, offset), builder.problem),
              hint_for_slip(text.substr(0, offset), text.substr(offset)));
}

std::optional<Json> try_parse_json(std::string_view text) {
  ValueBuilder builder(max_json_depth);
  if (!build_value(text, builder)) return std::nullopt;
  return std::optional<Json>(std::in_place, std::move(builder.root));
}

}  // namespace trodden

#include "providers/wire_parts.hpp"

#include <algorithm>

#include "trodden/support/text.hpp"

namespace trodden::providers {

const Json::array_t& items_of(const Json& object, std::string_view key) {
  static const Json::array_t none;
  const Json& value = member(object, key);
  return value.is_array() ? value.get_ref<const Json::array_t&>() : none;
}

const Json& first_of(const Json& object, std::string_view key) {
  static const Json absent;
  const Json::array_t& items = items_of(object, key);
  return items.empty() ? absent : items.front();
}

std::string text_of_content(const Json& content) {
  if (!content.is_array()) return as_text(content);
  std::string text;
  for (const Json& block : content) {
    const std::string piece =
        block.is_string() ? as_text(block) : string_member(block, "text") + string_member(block, "refusal");
    if (!text.empty() && !piece.empty()) text += '\n';
    text += piece;
  }
  return text;
}

void add_text(Parts& parts, Part::Kind kind, std::string text) {
  if (!trim(text).empty()) parts.push_back({kind, std::move(text)});
}

Part::Kind kind_of_role(std::string_view role) {
  if (role == "assistant" || role == "model") return Part::Kind::assistant;
  return role == "system" || role == "developer" ? Part::Kind::system : Part::Kind::user;
}

void append_text(Json& text, const Json& piece) {
  if (!piece.is_string()) return;
  if (!text.is_string()) text = "";
  text.get_ref<std::string&>() += piece.get_ref<const std::string&>();
}

void copy_members(Json& into, const Json& from, std::initializer_list<std::string_view> except) {
  if (!from.is_object()) return;
  for (const auto& [key, value] : from.get_ref<const Json::object_t&>()) {
    if (!value.is_null() && std::find(except.begin(), except.end(), key) == except.end()) into[key] = value;
  }
}

Json streamed_arguments(const Json& text) {
  const std::string written = as_text(text);
  return trim(written).empty() ? Json::object() : try_parse_json(written).value_or(text);
}

void note_stream_error(AssembledStream& stream, const Json& chunk) {
  if (!member(chunk, "error").is_null() || string_member(chunk, "type") == "error") {
    stream.error = error_message(chunk);
  }
}

std::optional<int64_t> token_sum(const Json& usage, std::initializer_list<std::string_view> keys) {
  constexpr double most_tokens = 1e15;
  std::optional<int64_t> sum;
  for (const std::string_view key : keys) {
    const std::optional<double> count = as_number(member(usage, key));
    if (count && *count >= 0 && *count < most_tokens) sum = sum.value_or(0) + static_cast<int64_t>(*count);
  }
  return sum;
}

}  // namespace trodden::providers

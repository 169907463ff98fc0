#include "providers/wire_parts.hpp"

#include <algorithm>

#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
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

void add_unknown(Parts& parts, std::string type, const Json& item) {
  const std::string id = string_member(item, item.contains("call_id") ? "call_id" : "id");
  if (type.empty()) type = "unknown";
  parts.push_back({Part::Kind::tool_call, without_bookkeeping(item), id, type});
  parts.back().unknown = true;
  if (is_marked_failed(item))
    parts.push_back({Part::Kind::tool_result, member(item, "error"), id, type, true});
}

void add_media(Parts& parts, const std::string& type) {
  parts.push_back({Part::Kind::tool_call, Json::object({{"type", type}}), "", "generate_media"});
}

void add_other_blocks(Parts& parts, const Json& content) {
  static const Regex words("^(.*text|refusal|.*thinking|reasoning.*|reference)$");
  static const Regex media("^(output_)?(image|audio|video|document)(_url)?$");
  if (!content.is_array()) return;
  for (const Json& block : content) {
    const std::string type = string_member(block, "type");
    if (!block.is_object() || (type.empty() ? block.contains("text") : words.found_in(type))) continue;
    media.found_in(type) ? add_media(parts, type) : add_unknown(parts, type, block);
  }
}

void add_alternative(Parts& parts, Parts alternative) {
  const auto earlier = static_cast<std::ptrdiff_t>(parts.size());
  for (Part& part : alternative) {
    const bool is_known = std::any_of(parts.begin(), parts.begin() + earlier, [&](const Part& known) {
      if (known.kind != part.kind || known.name != part.name) return false;
      return part.kind != Part::Kind::tool_call ||
             same_json(streamed_arguments(known.value), streamed_arguments(part.value));
    });
    if (!is_known) parts.push_back(std::move(part));
  }
}

Json without_bookkeeping(Json item) {
  static const Regex bookkeeping(
      "^(type|status|index|id|call_id|tool_use_id|agent|caller|created_by|fingerprint|encrypted_.*|.*[sS]"
      "ignature)$");
  if (!item.is_object()) return item;
  std::erase_if(item.get_ref<Json::object_t&>(), [](const Json::object_t::value_type& entry) {
    return entry.second.is_null() || bookkeeping.found_in(entry.first);
  });
  return item;
}

Json arguments_under(const Json& call, std::string_view key) {
  const Json& usual = member(call, key);
  if (!trim(as_text(usual)).empty() || !call.is_object()) return usual;
  Json rest = without_bookkeeping(call);
  std::erase_if(rest.get_ref<Json::object_t&>(), [](const Json::object_t::value_type& entry) {
    return is_one_of(entry.first,
                     {"name", "namespace", "server_name", "toolUseId", "cache_control", "willContinue"}) ||
           entry.second.empty() || as_text(entry.second).empty();
  });
  if (rest.empty()) return usual;
  const bool is_renamed = rest.size() == 1 && is_one_of(rest.begin().key(), {"arguments", "args", "input",
                                                                             "parameters", "params"});
  return is_renamed ? rest.front() : rest;
}

bool is_error_value(const Json& error) {
  return (error.is_string() || error.is_object()) && !error.empty() && !error_message(error).empty();
}

bool is_marked_failed(const Json& result) {
  const std::string status = string_member(result, "status");
  return member(result, "is_error") == true || status == "failed" || status == "error" ||
         is_error_value(member(result, "error"));
}

bool built_in_failed(const Json& result) {
  if (result.is_array()) return std::any_of(result.begin(), result.end(), built_in_failed);
  if (!result.is_object()) return false;
  const std::string type = string_member(result, "type");
  const std::string outcome = string_member(result, "outcome");
  const auto exits_badly = [&](const char* key) { return as_number(member(result, key)).value_or(0) != 0; };
  return is_marked_failed(result) || type.ends_with("_error") || type == "timeout" ||
         exits_badly("return_code") || exits_badly("exit_code") || outcome == "OUTCOME_FAILED" ||
         outcome == "OUTCOME_DEADLINE_EXCEEDED" || built_in_failed(member(result, "content")) ||
         built_in_failed(member(result, "output")) || built_in_failed(member(result, "outcome"));
}

ProviderError unreadable_reply(std::string_view key) {
  return {502, "the reply has no message under '" + std::string(key) + "'"};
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

void merge_delta(Json& whole, const Json& delta) {
  if (!delta.is_object()) return;
  for (const auto& [key, piece] : delta.get_ref<const Json::object_t&>()) {
    if (piece.is_null() || key == "index" || key == "tool_calls") continue;
    Json& value = whole[key];
    if (key == "role" || key == "id" || key == "type" || key == "name") {
      if (as_text(value).empty()) value = piece;
    } else if (piece.is_string()) {
      append_text(value, piece);
    } else if (piece.is_object()) {
      merge_delta(value, piece);
    } else if (piece.is_array() && value.is_array()) {
      value.insert(value.end(), piece.begin(), piece.end());
    } else {
      value = piece;
    }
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

#include "compare/results.hpp"

#include <algorithm>

#include "compare/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::compare {
namespace {

/// An error, or a note that nothing was found, is short. Longer text is data, and is not parsed for one.
constexpr size_t longest_notice = 2000;

bool is_long_text(const Json& value) {
  return value.is_string() && value.get_ref<const std::string&>().size() > longest_notice;
}

bool is_blank(const Json& value) {
  if (value.is_string()) return trim(value.get_ref<const std::string&>()).empty();
  return value.is_null() || (value.is_structured() && std::all_of(value.begin(), value.end(), is_blank));
}

bool is_boolean(const Json& value, bool wanted) { return value.is_boolean() && value.get<bool>() == wanted; }

bool is_error_text(std::string_view text) {
  const std::string opening = ascii_lower(trim(text).substr(0, 24));
  return opening.starts_with("error:") || opening.starts_with("error executing") ||
         opening.starts_with("traceback (most recent") || opening.starts_with("an error occurred");
}

/// The paging, totals and echoes around a list of hits.
bool is_envelope_member(const std::string& key, const Json& value, const Json& args) {
  static const Regex paging("(?i)page|limit|offset|took|time|^status$|^message$|query");
  return is_blank(value) || value.is_boolean() || as_number(value) == 0.0 || paging.found_in(key) ||
         same_json(member(args, key), value);
}

}  // namespace

LazyCopy structured(const Json& value) {
  LazyCopy result(value);
  if (!value.is_string()) return result;
  const std::string_view text = trim(value.get_ref<const std::string&>());
  if (text == "true" || text == "True" || text == "false" || text == "False") {
    result.assign(text.size() == 4);
  } else if ((text.starts_with('{') && text.ends_with('}')) ||
             (text.starts_with('[') && text.ends_with(']'))) {
    if (auto parsed = try_parse_json(text)) result.assign(std::move(*parsed));
  }
  return result;
}

bool has_failed(const Step& call, Effect effect) {
  if (call.error) return true;
  if (!call.result) return false;
  if (call.result->is_string()) {
    const auto& text = call.result->get_ref<const std::string&>();
    if (is_error_text(text)) return true;
    if (is_long_text(*call.result) || (effect != Effect::write && !contains(text, "rror\""))) return false;
  }
  const LazyCopy result = structured(*call.result);
  if (!result->is_object()) return false;
  if (is_boolean(member(*result, "isError"), true) || is_boolean(member(*result, "is_error"), true))
    return true;
  const Json& error = member(*result, "error");
  const bool names_error = !is_blank(error) && !error.is_number() && !is_boolean(error, false);
  // What a read returns may be the record of something else that failed.
  if (effect != Effect::write) return names_error && result->size() <= 2;
  const std::string status = string_member(*result, "status");
  return names_error || status == "error" || status == "failed" || is_boolean(member(*result, "ok"), false) ||
         is_boolean(member(*result, "success"), false);
}

Json failure_of(const Step& call) { return call.error ? Json(*call.error) : call.result.value_or(Json()); }

bool returned_nothing(const Step& call) {
  if (!call.result || is_long_text(*call.result)) return false;
  const LazyCopy result = structured(*call.result);
  if (is_blank(*result)) return true;
  if (result->is_string()) {
    static const Regex notice(
        R"((?i)^\s*(none|null|not found|nothing (was )?found|no (\w+ ){0,3}(results?|matches|found)\b.{0,100})\W*$)");
    return notice.found_in(valid_utf8(result->get_ref<const std::string&>()));
  }
  if (!result->is_object()) return false;
  bool has_empty_list = false;
  for (auto entry = result->begin(); entry != result->end(); ++entry) {
    if (!is_envelope_member(entry.key(), *entry, call.args)) return false;
    has_empty_list = has_empty_list || (entry->is_array() && entry->empty());
  }
  return has_empty_list;
}

}  // namespace trodden::compare

#include "trodden/values/results.hpp"

#include <algorithm>

#include "trodden/support/characters.hpp"
#include "trodden/support/embedded_json.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::values {
namespace {

/// An error, or a note that nothing was found, is short. Longer text is data, and is not parsed for one.
constexpr size_t longest_notice = 2000;

bool is_long_text(const Json& value) {
  return value.is_string() && value.get_ref<const std::string&>().size() > longest_notice;
}

bool is_error_text(std::string_view text) {
  static const Regex opening(
      R"(^((?i:error:|error executing|traceback \(most recent|an error occurred|failed to )|[A-Z]\w*(Error|Exception): |Exception: |)"
      R"((HTTP(/\d\.\d)? )?[45]\d\d:? (?i:bad|unauthorized|payment required|forbidden|not |method not|conflict|unprocessable|too many|internal|service|gateway|client error|server error)))");
  constexpr size_t shortest_error = 6;
  return text.size() >= shortest_error && opening.found_in(trim(text).substr(0, 60));
}

/// "Event not found." or "Invalid address". Such words tell of no failure after a success, as in "Removed 3
/// invalid rows", nor where they repeat an argument or the tool's own verb, as "declined" does for `decline`.
bool is_plain_refusal(std::string_view text, const Step& call) {
  constexpr size_t longest_refusal = 400;
  static const Regex refusal(
      R"((?i)^(?:(?:sorry|oops|unfortunately)[,!]? )?(?:(?!\w+ed\b|(?:sent|done|ok|complete|success\w*|set|paid|made)\b)[\w'"#@/-]+(?:\.\w+)*[,:]? |(?:specified|requested|selected|provided|required) ){0,7}?)"
      R"(\K(?:not (?:be )?(?:found|valid|provided|allowed|permitted|authori[sz]ed|available|supported|eligible|possible|enough|recogni[sz]ed|verified)|)"
      R"((?:does|do)(?: not|n't) exist|already (?:exists?|taken|in use|booked|reserved)|is taken|(?<=^)conflict|nicht gefunden|no encontrad[oa]|introuvable|no such|can(?:not|'t)|could(?: not|n't)|unable to|(?:is|are) required|must (?:be|not)|)"
      R"(invalid|unauthori[sz]ed|forbidden|denied|declined|rejected|refused|failed|failure|insufficient|unavailable|timed out|exceeded|exceeds|(?<=^|is |are )missing|(?<=^)unknown|(?<=^)error|(?<=^)no (?:\w+ ){1,3}found)\b)");
  constexpr size_t shortest_refusal = 5;
  if (text.size() < shortest_refusal || text.size() > longest_refusal) return false;
  const std::string line = valid_utf8(trim(text));
  const auto found = refusal.find(line);
  if (!found) return false;
  // "Invalid rows removed" tells what was done to them.
  static const Regex success(
      R"((?i)\bsuccessfully\b|^\w+ (?!to )(\w+ ){1,2}(removed|deleted|sent|filled|retried|blocked|created|updated|added|saved|logged|filed|cleared|fixed)\b)");
  if (success.found_in(line) && !contains(line, " not ")) return false;
  static const Regex none_or_state(R"((?i)\b(0|no|zero|none|without|as|to|now) $)");
  if (none_or_state.found_in(line.substr(0, found->begin))) return false;
  const std::string words = ascii_lower(line.substr(found->begin, found->end - found->begin));
  const std::string verb =
      words.ends_with("ed") ? words.substr(0, words.size() - (words.ends_with("ied") ? 3 : 2)) : words;
  const auto is_echo = [&](std::string_view /*key*/, const Json& leaf) {
    const std::string given = ascii_lower(as_text(leaf));
    return (contains(given, words) && contains(ascii_lower(line), given)) ||
           (given.starts_with(verb) && !contains(given, " "));
  };
  return !contains(ascii_lower(call.name), verb) && !any_leaf(call.args, is_echo);
}

/// A member of a call's result. One that repeats an argument, as the result of setting a job's `status` to
/// "failed" does, says nothing about the call.
const Json& reported(const Json& result, std::string_view key, const Json& args) {
  static const Json absent;
  const Json& value = member(result, key);
  const auto is_echo = [&](std::string_view argument, const Json& leaf) {
    return (argument == key || value.is_string()) && same_json(leaf, value);
  };
  return !value.is_null() && any_leaf(args, is_echo) ? absent : value;
}

bool tells_only_of_failure(const Json& result) {
  static const Regex part("(?i)^(error.*|status.*|code|message|details?|reason|type|success|ok)$");
  for (auto entry = result.begin(); entry != result.end(); ++entry) {
    if (!is_blank(*entry) && !part.found_in(entry.key())) return false;
  }
  return true;
}

/// The paging, totals and echoes around a list of hits.
bool is_envelope_member(const std::string& key, const Json& value, const Json& args) {
  static const Regex paging(
      "(?i)page|limit|offset|took|time|^status$|^message$|query|^(columns|object|kind|url|request_?id)$");
  return is_blank(value) || value.is_boolean() || as_number(value) == 0.0 || paging.found_in(key) ||
         same_json(member(args, key), value);
}

/// Whatever else a search reports, such as its index or its usage.
bool has_no_hits(const Json& result) {
  bool has_empty_list = false;
  for (const char* key : {"hits", "matches", "results", "documents", "chunks", "passages"}) {
    const Json& hits = member(result, key);
    if (hits.is_null()) continue;
    if (hits.is_array() ? !is_blank(hits) : !has_no_hits(hits)) return false;
    has_empty_list = true;
  }
  return has_empty_list;
}

/// The text of an MCP result that holds nothing else, with or without its `content` wrapper.
const Json* sole_text_block(const Json& value) {
  const bool is_wrapper = value.is_object() && value.size() == (member(value, "isError") == false ? 2U : 1U);
  const Json& blocks = is_wrapper ? member(value, "content") : value;
  if (!blocks.is_array() || blocks.size() != 1 || string_member(blocks.front(), "type") != "text")
    return nullptr;
  const Json& text = member(blocks.front(), "text");
  return text.is_string() ? &text : nullptr;
}

}  // namespace

bool is_blank(const Json& value) {
  if (value.is_string()) return trim(value.get_ref<const std::string&>()).empty();
  return value.is_null() || (value.is_structured() && std::all_of(value.begin(), value.end(), is_blank));
}

LazyCopy structured(const Json& value) {
  if (const Json* text = sole_text_block(value)) return structured(*text);
  LazyCopy result(value);
  if (!value.is_string()) return result;
  const std::string_view text = trim(value.get_ref<const std::string&>());
  if (text == "true" || text == "True" || text == "false" || text == "False") {
    result.assign(text.size() == 4);
  } else if (std::optional<Json> parsed = embedded_json(text)) {
    result.assign(std::move(*parsed));
  }
  return result;
}

bool names_no_tool(const Step& call) {
  // As LangChain, Pydantic AI, MCP servers, Claude Code and the OpenAI Agents SDK word it.
  static const Regex notice(
      R"(^(<\w+>)?(\w*Error: )?(\S+ is not a valid tool|Unknown tool( name)?:|No such tool available|Tool \S+ not found))");
  const bool has_text = call.result && call.result->is_string();
  const std::string_view text = call.error ? std::string_view(*call.error)
                                : has_text ? std::string_view(call.result->get_ref<const std::string&>())
                                           : "";
  return contains(text, "ool") && notice.found_in(text);
}

bool has_failed(const Step& call, Effect effect) {
  if (call.error || names_no_tool(call)) return true;
  if (!call.result) return false;
  const Json* block = sole_text_block(*call.result);
  if (const Json& given = block != nullptr ? *block : *call.result; given.is_string()) {
    const auto& text = given.get_ref<const std::string&>();
    if (is_error_text(text)) return true;
    if (is_long_text(given)) return false;
    if (effect == Effect::write && is_plain_refusal(text, call)) return true;
  }
  const LazyCopy result = structured(*call.result);
  if (!result->is_object()) return false;
  if (member(*result, "isError") == true || member(*result, "is_error") == true) return true;
  const auto says = [&](std::string_view key) -> const Json& { return reported(*result, key, call.args); };
  const auto is_error = [](const Json& error) {
    return !is_blank(error) && !error.is_number() && error != false;
  };
  const std::string status = says("status").is_string() ? ascii_lower(as_text(says("status"))) : "";
  const bool is_unsuccessful = says("ok") == false || says("success") == false;
  if (is_error(says("error")) && (effect == Effect::write || result->size() <= 2)) return true;
  const bool is_bare = tells_only_of_failure(*result);
  if (is_bare && (is_error(says("error")) || is_error(says("errors")))) return true;
  // What a read returns may be the record of something else that failed, and a check's "no" is its verdict.
  if (effect != Effect::write) {
    return is_bare && result->contains("message") &&
           (status == "error" || (effect == Effect::read && is_unsuccessful));
  }
  if (is_bare && status.empty() && says("ok") != true && says("success") != true &&
      is_plain_refusal(string_member(*result, result->contains("message") ? "message" : "detail"), call))
    return true;
  return is_unsuccessful || status == "error" || status == "failed" || status == "failure" ||
         as_number(says("status_code")) >= 400.0 || as_number(says("statusCode")) >= 400.0;
}

bool says_no(const Step& call, Effect effect) {
  return has_failed(call, effect) || (effect == Effect::check && has_failed(call, Effect::write));
}

Json failure_of(const Step& call) { return call.error ? Json(*call.error) : call.result.value_or(Json()); }

bool returned_nothing(const Step& call) {
  if (!call.result || is_long_text(*call.result)) return false;
  const LazyCopy result = structured(*call.result);
  if (is_blank(*result)) return true;
  if (result->is_string()) {
    static const Regex notice(
        R"((?i)^\s*(none|null|(\w+ ){0,3}not found|nothing (was )?found|no (\w+ ){0,3}(results?|matches|found)\b.{0,100})\W*$)");
    return notice.found_in(valid_utf8(result->get_ref<const std::string&>()));
  }
  if (!result->is_object()) return false;
  const auto names_a_record = [&] { return result->contains("id") || result->contains("answer"); };
  if (has_no_hits(*result) && !names_a_record()) return true;
  bool has_empty_list = false;
  for (auto entry = result->begin(); entry != result->end(); ++entry) {
    if (!is_envelope_member(entry.key(), *entry, call.args)) return false;
    has_empty_list = has_empty_list || (entry->is_array() && entry->empty());
  }
  return has_empty_list;
}

}  // namespace trodden::values

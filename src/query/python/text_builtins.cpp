#include "query/python/text_builtins.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "query/cursor.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::python {
namespace {

constexpr std::string_view spaces = " \t\n\r\f\v";
constexpr int64_t max_indent = 64;

/// `is_upper_after` is given the previous character, or 0 at the start.
std::string recased(const Json& value, bool (*is_upper_after)(char32_t)) {
  const std::string text = str(value);
  std::string result;
  char32_t previous = 0;
  for (size_t offset = 0; offset < text.size();) {
    const auto recase = is_upper_after(previous) ? utf8proc_toupper : utf8proc_tolower;
    previous = next_code_point(text, offset);
    append_code_point(result, static_cast<char32_t>(recase(static_cast<utf8proc_int32_t>(previous))));
  }
  return result;
}

bool starts_word(char32_t previous) {
  return previous == 0 || std::u32string_view(U" \t\n\r-({[<").find(previous) != std::u32string_view::npos;
}

template <bool Left, bool Right>
Json stripped(const Call& call) {
  const std::string text = str(call[0]);
  const std::string_view unwanted = call.has(1) ? std::string_view(call.text(1)) : spaces;
  size_t start = std::string::npos;
  size_t end = 0;
  for (size_t offset = 0; offset < text.size();) {
    const size_t at = offset;
    next_code_point(text, offset);
    call.fuel.spend(unwanted.size() / 64);
    if (contains(unwanted, std::string_view(text).substr(at, offset - at))) continue;
    start = std::min(start, at);
    end = offset;
  }
  if (end == 0) return "";
  return text.substr(0, Right ? end : text.size()).substr(Left ? start : 0);
}

Json pieces_of(std::string_view text, std::string_view separator, int64_t most_cuts, Fuel& fuel) {
  if (separator.empty()) throw Error("the text to look for is empty");
  Json pieces = Json::array();
  for (size_t cut = 0; most_cuts != 0 && (cut = text.find(separator)) != std::string_view::npos;) {
    fuel.spend();
    pieces.push_back(text.substr(0, cut));
    text.remove_prefix(cut + separator.size());
    if (most_cuts > 0) --most_cuts;
  }
  pieces.push_back(text);
  return pieces;
}

Json split_text(const Call& call) {
  const int64_t most_cuts = call.integer_or(2, -1);
  if (call.has(1)) return pieces_of(call.text(0), call.text(1), most_cuts, call.fuel);
  Json words = Json::array();
  Cursor in{call.text(0)};
  for (in.skip_blanks(); !in.at_end(); in.skip_blanks()) {
    call.fuel.spend();
    const bool last = static_cast<int64_t>(words.size()) == most_cuts;
    words.push_back(last ? in.rest() : in.take_while([](char c) { return !is_blank(c); }));
    if (last) break;
  }
  return words;
}

std::string joined(const Json& items, const std::string& separator, Fuel& fuel) {
  fuel.spend(items.size() * weight_of(separator));
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) text.append(i == 0 ? "" : separator).append(str(items[i]));
  return text;
}

Json replaced(const Call& call) {
  const Json pieces = pieces_of(str(call[0]), str(call[1]), call.integer_or(3, -1), call.fuel);
  return joined(pieces, str(call[2]), call.fuel);
}

template <bool AtStart>
Json has_affix(const Call& call) {
  const std::string& text = call.text(0);
  const Json choices = call[1].is_array() ? call[1] : Json::array({call[1]});
  return std::any_of(choices.begin(), choices.end(), [&](const Json& affix) {
    return AtStart ? text.starts_with(string_of(affix)) : text.ends_with(string_of(affix));
  });
}

Json occurrences(const Call& call) {
  if (!call[0].is_array()) return pieces_of(call.text(0), call.text(1), -1, call.fuel).size() - 1;
  return std::count_if(call[0].begin(), call[0].end(),
                       [&](const Json& item) { return are_related(item, "==", call[1]); });
}

Json position_in_text(const Call& call) {
  const size_t offset = call.text(0).find(call.text(1));
  return offset == std::string::npos ? Json(-1) : Json(code_point_count(call.text(0).substr(0, offset)));
}

Json truncated(const Call& call) {
  const std::string end = call.has(3) ? call.text(3) : "...";
  const int64_t length = call.integer_or(1, 255);
  const auto end_length = static_cast<int64_t>(code_point_count(end));
  if (length < end_length) throw Error("truncate's length is shorter than its ending");
  if (static_cast<int64_t>(code_point_count(call.text(0))) - length <= call.integer_or(4, 5)) return call[0];
  const std::string kept = string_of(slice_of(call[0], 0, length - end_length));
  return kept.substr(0, call.flag(2) ? std::string::npos : kept.rfind(' ')) + end;
}

size_t indent_of(const Call& call) {
  return static_cast<size_t>(std::clamp<int64_t>(call.integer_or(1, 4), 0, max_indent));
}

Json indented(const Call& call) {
  const std::string margin(indent_of(call), ' ');
  const std::string text = call.text(0) + "\n";
  std::string result;
  bool first = true;
  for (const std::string_view line : split_lines(text)) {
    call.fuel.spend();
    if (!first) result += '\n';
    if (first ? call.flag(2) : call.flag(3) || !line.empty()) result += margin;
    result += line;
    first = false;
  }
  return result;
}

Json word_count(const Call& call) {
  static const Regex word(R"([\p{L}\p{N}_]++)");
  return word.find_all(str(call[0])).size();
}

/// The `%` formatting of Python, for %s, %d and %.2f.
Json formatted(const Call& call) {
  static const Regex field(R"(%(?:\.\d\d?f|.?))");
  size_t next = 1;
  const std::string text = field.replace(call.text(0), [&](std::string_view form) -> std::string {
    if (form == "%%") return "%";
    if (next == call.arguments.size() || !call.arguments[next]) throw Error("format has too few values");
    const Json& value = call[next++];
    if (form == "%s") return str(value);
    if (form == "%d") return to_text(integer_of(value));
    if (!form.ends_with('f')) throw Error("format supports only %s, %d, %f, %.2f and %%");
    const int places = form.size() == 2 ? 6 : std::stoi(std::string(form.substr(2)));
    return fmt::format("{:.{}f}", as_number(number_of(value)).value_or(0), places);
  });
  if (next < call.arguments.size() && call.arguments[next]) throw Error("format has too many values");
  return text;
}

Json html_escaped(const Call& call) {
  std::string text = replace_all(str(call[0]), "&", "&amp;");
  text = replace_all(replace_all(text, "<", "&lt;"), ">", "&gt;");
  return replace_all(replace_all(text, "\"", "&#34;"), "'", "&#39;");
}

}  // namespace

std::vector<Builtin> text_builtins() {
  return {
      {"str |string |safe", {"value"}, [](const Call& call) { return Json(str(call[0])); }},
      {".lower |lower",
       {"s"},
       [](const Call& call) { return Json(recased(call[0], [](char32_t) { return false; })); }},
      {".upper |upper",
       {"s"},
       [](const Call& call) { return Json(recased(call[0], [](char32_t) { return true; })); }},
      {".title |title", {"s"}, [](const Call& call) { return Json(recased(call[0], starts_word)); }},
      {".capitalize |capitalize",
       {"s"},
       [](const Call& call) {
         return Json(recased(call[0], [](char32_t previous) { return previous == 0; }));
       }},
      {".strip |trim", {"s", "chars?"}, stripped<true, true>},
      {".lstrip", {"s", "chars?"}, stripped<true, false>},
      {".rstrip", {"s", "chars?"}, stripped<false, true>},
      {".startswith", {"s", "prefix"}, has_affix<true>},
      {".endswith", {"s", "suffix"}, has_affix<false>},
      {".split", {"s", "sep?", "maxsplit?"}, split_text},
      {".splitlines", {"s"}, [](const Call& call) { return Json(split_lines(call.text(0))); }},
      {".replace |replace", {"s", "old", "new", "count?"}, replaced},
      {".count", {"s", "sub"}, occurrences},
      {".find", {"s", "sub"}, position_in_text},
      {".isdigit", {"s"}, [](const Call& call) { return Json(has_only(call.text(0), is_digit)); }},
      {".join",
       {"s", "items"},
       [](const Call& call) {
         return Json(joined(*items_of(call.arguments[1], call.fuel), call.text(0), call.fuel));
       }},
      {"|join",
       {"items", "d?"},
       [](const Call& call) {
         return Json(joined(*call.items(), call.has(1) ? str(call[1]) : "", call.fuel));
       }},
      {"|truncate", {"s", "length?", "killwords?", "end?", "leeway?"}, truncated},
      {"|indent", {"s", "width?", "first?", "blank?"}, indented},
      {"|format", {"s", "first?", "second?", "third?", "fourth?"}, formatted},
      {"|wordcount", {"s"}, word_count},
      {"|escape |e", {"s"}, html_escaped},
      {"|tojson",
       {"value", "indent?"},
       [](const Call& call) {
         return Json(tojson(call[0], call.has(1) ? std::optional(indent_of(call)) : std::nullopt, call.fuel));
       }},
  };
}

}  // namespace trodden::query::python

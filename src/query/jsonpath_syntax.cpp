#include "query/jsonpath_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "query/cursor.hpp"
#include "query/fuel.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::jsonpath {
namespace {

using Kind = Term::Kind;
using Spelling = std::pair<std::string_view, Kind>;

constexpr int max_nesting = 64;
constexpr int64_t max_index = (int64_t{1} << 53) - 1;
constexpr std::array<Spelling, 6> comparisons{{{"==", Kind::equal},
                                               {"!=", Kind::unequal},
                                               {"<=", Kind::at_most},
                                               {">=", Kind::at_least},
                                               {"<", Kind::less},
                                               {">", Kind::greater}}};
constexpr std::array<Spelling, 5> functions{{{"length", Kind::length},
                                             {"count", Kind::count},
                                             {"value", Kind::value},
                                             {"match", Kind::match},
                                             {"search", Kind::search}}};

bool is_singular(const Query& query) {
  return std::all_of(query.segments.begin(), query.segments.end(), [](const Segment& segment) {
    const Selector& first = segment.selectors.front();
    return !segment.descends && segment.selectors.size() == 1 &&
           (std::holds_alternative<std::string>(first) || std::holds_alternative<int64_t>(first));
  });
}

bool is_constant_or_result(const Term& term) {
  return term.kind == Kind::literal || term.kind == Kind::length || term.kind == Kind::count ||
         term.kind == Kind::value;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : in_{text} {}

  Query whole_query() {
    if (!is_valid_utf8(in_.text)) fail("UTF-8 text");
    if (in_.peek() != '$') fail("'$'");
    Query parsed = query();
    if (!in_.at_end()) fail("'.' or '['");
    return parsed;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw Error(fmt::format("invalid JSONPath '{}': expected {} at character {}", abbreviated(in_.text, 80),
                            expected, code_point_count(in_.since(0)) + 1),
                "Paths look like $.user.name, $.items[*].id or $['unit price'].");
  }

  void expect(std::string_view token) {
    in_.skip_blanks();
    if (!in_.take(token)) fail(fmt::format("'{}'", token));
  }

  Query query() {
    Query parsed;
    parsed.from_root = in_.peek() == '$';
    ++in_.offset;
    while (true) {
      if (in_.take_after_blanks("..")) {
        parsed.segments.push_back({true, in_.take("[") ? bracketed() : shorthand()});
      } else if (in_.take_after_blanks(".")) {
        parsed.segments.push_back({false, shorthand()});
      } else if (in_.take_after_blanks("[")) {
        parsed.segments.push_back({false, bracketed()});
      } else {
        return parsed;
      }
    }
  }

  std::vector<Selector> shorthand() {
    if (in_.take("*")) return {Wildcard{}};
    if (!is_name_start(in_.peek())) fail("a name or '*'");
    return {std::string(in_.take_while(is_name_part))};
  }

  std::vector<Selector> bracketed() {
    std::vector<Selector> selectors;
    do {
      selectors.push_back(selector());
    } while (in_.take_after_blanks(","));
    expect("]");
    return selectors;
  }

  Selector selector() {
    in_.skip_blanks();
    if (at_quote()) return quoted();
    if (in_.take("*")) return Wildcard{};
    if (in_.take("?")) return disjunction();
    Slice slice{index()};
    if (!in_.take_after_blanks(":")) {
      if (!slice.start) fail("a quoted name, an index, a slice, '*' or '?'");
      return *slice.start;
    }
    slice.end = index();
    if (in_.take_after_blanks(":")) slice.step = index().value_or(1);
    return slice;
  }

  std::optional<int64_t> index() {
    in_.skip_blanks();
    const size_t start = in_.offset;
    const bool negative = in_.take("-");
    const std::string_view digits = in_.take_while(is_digit);
    if (!negative && digits.empty()) return std::nullopt;
    int64_t value = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (read.ec != std::errc() || value > max_index || (digits[0] == '0' && in_.since(start) != "0")) {
      in_.offset = start;
      fail("an index below 2^53 with no leading zero");
    }
    return negative ? -value : value;
  }

  bool at_quote() const { return in_.peek() == '\'' || in_.peek() == '"'; }

  /// Apart from their quotes, string literals are those of JSON.
  std::string quoted() {
    const char quote = in_.text[in_.offset++];
    std::string as_json = "\"";
    for (; in_.peek() != quote; ++in_.offset) {
      const bool escaped = in_.take("\\");
      const char c = in_.peek();
      if (in_.at_end()) fail("a closing quote");
      if (escaped && c != quote && (c == '\'' || c == '"')) fail("a valid escape");
      if (c == '"' || (escaped && c != '\'')) as_json += '\\';
      as_json += c;
    }
    // RFC 9535 forbids half a surrogate pair, which try_parse_json() would mend.
    const Json value = Json::parse(as_json + '"', nullptr, false);
    if (!value.is_string()) fail("a string with valid escapes and no control characters, ending");
    ++in_.offset;
    return value.get<std::string>();
  }

  Term joined(Kind kind, std::string_view token, Term (Parser::*part)()) {
    Term term{kind};
    do {
      term.operands.push_back((this->*part)());
    } while (in_.take_after_blanks(token));
    return term;
  }

  Term disjunction() {
    const Nesting level(depth_, max_nesting, "the JSONPath");
    return joined(Kind::any, "||", &Parser::conjunction);
  }

  Term conjunction() { return joined(Kind::all, "&&", &Parser::condition); }

  Term condition() {
    if (in_.take_after_blanks("!")) {
      Term negation{Kind::negation};
      negation.operands.push_back(in_.take_after_blanks("(") ? parenthesised() : as_test(operand()));
      return negation;
    }
    if (in_.take_after_blanks("(")) return parenthesised();
    Term left = operand();
    for (const auto& [token, kind] : comparisons) {
      if (!in_.take_after_blanks(token)) continue;
      Term comparison{kind};
      comparison.operands.push_back(as_value(std::move(left)));
      comparison.operands.push_back(as_value(operand()));
      return comparison;
    }
    return as_test(std::move(left));
  }

  Term parenthesised() {
    Term inner = disjunction();
    expect(")");
    return inner;
  }

  Term as_test(Term term) const {
    if (is_constant_or_result(term)) fail("a comparison");
    return term;
  }

  Term as_value(Term term) const {
    if (is_constant_or_result(term) || (term.kind == Kind::query && is_singular(term.query))) return term;
    fail("a single value, ending");
  }

  Term operand() {
    in_.skip_blanks();
    if (in_.peek() == '$' || in_.peek() == '@') return {Kind::query, nullptr, query()};
    if (at_quote()) return {Kind::literal, quoted()};
    const size_t start = in_.offset;
    const std::string_view word =
        in_.take_while([](char c) { return is_name_part(c) || c == '-' || c == '+' || c == '.'; });
    for (const auto& [name, kind] : functions) {
      if (word == name && in_.take("(")) return call(kind);
    }
    std::optional<Json> literal =
        word.empty() || static_cast<unsigned char>(word[0]) > 127 ? std::nullopt : try_parse_json(word);
    if (literal) return {Kind::literal, std::move(*literal)};
    in_.offset = start;
    fail("'@', '$', a literal, or a call of length, count, value, match or search");
  }

  Term call(Kind function) {
    const Nesting level(depth_, max_nesting, "the JSONPath");
    Term term{function};
    if (function == Kind::count || function == Kind::value) {
      term.operands.push_back(operand());
      if (term.operands[0].kind != Kind::query) fail("a query, ending");
    } else {
      term.operands.push_back(as_value(operand()));
    }
    if (function == Kind::match || function == Kind::search) {
      expect(",");
      term.operands.push_back(as_value(operand()));
    }
    expect(")");
    return term;
  }

  Cursor in_;
  int depth_ = 0;
};

}  // namespace

Query parse(std::string_view text) { return Parser(text).whole_query(); }

}  // namespace trodden::query::jsonpath

#include "query/python/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::query::python {
namespace {

using Kind = Node::Kind;

constexpr int max_brackets = 32;
constexpr int max_height = 128;
/// From the loosest to the tightest.
constexpr std::array<std::string_view, 3> operators{"+ -", "~", "* // / %"};

Node literal_node(Json value) { return {Kind::literal, {}, {}, std::move(value)}; }

void add_operand(Node& node, Node operand) {
  node.height = std::max(node.height, operand.height + 1);
  if (node.height > max_height)
    throw Error(fmt::format("the expression chains more than {} operations", max_height));
  node.operands.push_back(std::move(operand));
}

template <class... Operands>
Node node_of(Kind kind, std::vector<std::string> words, Operands... operands) {
  Node node{kind, std::move(words)};
  (add_operand(node, std::move(operands)), ...);
  return node;
}

std::vector<Node> only(Node node) {
  std::vector<Node> nodes;
  nodes.push_back(std::move(node));
  return nodes;
}

/// Types are no values here, so `(int, float)` becomes a list of their names.
Node type_names(const Node& types) {
  Json names = Json::array();
  for (const Node& type : types.kind == Kind::list ? types.operands : only(types)) {
    if (type.kind != Kind::variable ||
        !contains(" str int float bool list dict ", " " + type.words[0] + " ")) {
      throw Error("isinstance takes str, int, float, bool, list or dict, or a tuple of them");
    }
    names.push_back(type.words[0]);
  }
  return literal_node(std::move(names));
}

}  // namespace

void Parser::fail(std::string_view expected) const {
  const std::string_view rest = trim(in_.rest().substr(0, in_.rest().find('\n')));
  throw Error(fmt::format("expected {} {}", expected,
                          rest.empty() ? "at the end" : fmt::format("before '{}'", abbreviated(rest, 30))));
}

void Parser::expect(std::string_view token) {
  if (!in_.take_after_blanks(token)) fail(fmt::format("'{}'", token));
}

bool Parser::take_word(std::string_view word) {
  const size_t start = in_.offset;
  if (in_.take_after_blanks(word) && !is_name_part(in_.peek())) return true;
  in_.offset = start;
  return false;
}

std::string Parser::name() {
  in_.skip_blanks();
  if (!is_name_start(in_.peek())) fail("a name");
  const std::string_view word = in_.take_while(is_name_part);
  for (const std::string_view lookalike : {"‘", "’", "“", "”", "\u00a0"}) {
    if (!contains(word, lookalike)) continue;
    throw Error(fmt::format("'{}' holds a curly quote or a no-break space", abbreviated(word, 30)),
                "Type a plain one in its place.");
  }
  return std::string(word);
}

Node Parser::expression() {
  const Nesting level(depth_, max_brackets, "the expression");
  Node value = disjunction();
  if (!take_word("if")) return value;
  Node condition = disjunction();
  return node_of(Kind::conditional, {}, std::move(value), std::move(condition),
                 take_word("else") ? expression() : literal_node(""));
}

Node Parser::loop(Node value) {
  const Nesting level(depth_, max_brackets, "the expression");
  const bool parenthesised = in_.take_after_blanks("(");
  std::vector<std::string> names{name()};
  while (in_.take_after_blanks(",")) names.push_back(name());
  if (parenthesised) expect(")");
  if (!take_word("in")) fail("'in'");
  Node source = disjunction();
  return node_of(Kind::comprehension, std::move(names), std::move(value), std::move(source),
                 take_word("if") ? disjunction() : literal_node(true));
}

Node Parser::expression_or_loop() {
  Node value = expression();
  if (take_word("for")) return loop(std::move(value));
  return value;
}

Node Parser::disjunction() {
  Node left = conjunction();
  while (take_word("or")) left = node_of(Kind::disjunction, {}, std::move(left), conjunction());
  return left;
}

Node Parser::conjunction() {
  Node left = negation();
  while (take_word("and")) left = node_of(Kind::conjunction, {}, std::move(left), negation());
  return left;
}

Node Parser::negation() {
  if (!take_word("not")) return comparison();
  const Nesting level(depth_, max_brackets, "the expression");
  return node_of(Kind::negation, {}, negation());
}

std::string Parser::relation() {
  for (const char* symbol : {"==", "!=", "<=", ">=", "<", ">"}) {
    if (in_.take_after_blanks(symbol)) return symbol;
  }
  const bool negated = take_word("not");
  if (take_word("in")) return negated ? "not in" : "in";
  if (negated) fail("'in'");
  return "";
}

Node Parser::comparison() {
  Node chain = node_of(Kind::comparison, {}, arithmetic(0));
  for (std::string next = relation(); !next.empty(); next = relation()) {
    chain.words.push_back(next);
    add_operand(chain, arithmetic(0));
  }
  return chain.words.empty() ? std::move(chain.operands[0]) : std::move(chain);
}

Node Parser::arithmetic(size_t level) {
  if (level == operators.size()) return filtered();
  const std::vector<std::string_view> symbols = split(operators[level], ' ');
  Node left = arithmetic(level + 1);
  while (true) {
    in_.skip_blanks();
    const std::string_view rest = in_.rest();
    if (rest.starts_with("%}") || rest.starts_with("-%}") || rest.starts_with("-}}")) return left;
    const auto taken =
        std::find_if(symbols.begin(), symbols.end(), [&](auto symbol) { return in_.take(symbol); });
    if (taken == symbols.end()) return left;
    left = node_of(Kind::arithmetic, {std::string(*taken)}, std::move(left), arithmetic(level + 1));
  }
}

Node Parser::filtered() {
  Node value = signed_value();
  while (true) {
    const bool is_test = take_word("is");
    if (!is_test && !in_.take_after_blanks("|")) return value;
    const bool negated = is_test && take_word("not");
    const std::string spelling = (is_test ? "?" : "|") + name();
    value = call(spelling, only(std::move(value)), in_.take_after_blanks("("));
    if (negated) value = node_of(Kind::negation, {}, std::move(value));
  }
}

Node Parser::signed_value() {
  if (!in_.take_after_blanks("-")) return postfixed();
  return node_of(Kind::arithmetic, {"-"}, literal_node(0), postfixed());
}

Node Parser::postfixed() {
  Node value = primary();
  while (true) {
    if (in_.take_after_blanks("[")) {
      value = subscript(std::move(value));
    } else if (!in_.take_after_blanks(".")) {
      return value;
    } else if (is_digit(in_.peek())) {
      value = node_of(Kind::item, {}, std::move(value), literal_node(parse_json(in_.take_while(is_digit))));
    } else {
      const std::string attribute = name();
      value = in_.take_after_blanks("(") ? call("." + attribute, only(std::move(value)), true)
                                         : node_of(Kind::item, {}, std::move(value), literal_node(attribute));
    }
  }
}

Node Parser::subscript(Node container) {
  const auto bound_before = [this](char next) {
    in_.skip_blanks();
    return in_.peek() == next ? literal_node(nullptr) : expression();
  };
  Node node = node_of(Kind::item, {}, std::move(container), bound_before(':'));
  if (in_.take_after_blanks(":")) {
    node.kind = Kind::slice;
    add_operand(node, bound_before(']'));
  }
  expect("]");
  return node;
}

Node Parser::primary() {
  in_.skip_blanks();
  if (in_.peek() == '\'' || in_.peek() == '"') return literal_node(quoted());
  if (is_digit(in_.peek())) return literal_node(number());
  if (in_.take("{")) return braced();
  if (in_.take("[")) {
    if (in_.take_after_blanks("]")) return {Kind::list};
    Node first = expression();
    if (!take_word("for")) return items("]", std::move(first));
    Node all = loop(std::move(first));
    expect("]");
    return all;
  }
  if (in_.take("(")) {
    Node first = expression_or_loop();
    return in_.take_after_blanks(")") ? std::move(first) : items(")", std::move(first));
  }
  if (!is_name_start(in_.peek())) fail("a value");
  const std::string word = name();
  if (word == "True" || word == "true" || word == "False" || word == "false")
    return literal_node(word.size() == 4);
  if (word == "None" || word == "none") return literal_node(nullptr);
  return in_.take_after_blanks("(") ? call(word, {}, true) : node_of(Kind::variable, {word});
}

Node Parser::items(std::string_view closing, Node first) {
  Node list = node_of(Kind::list, {}, std::move(first));
  while (in_.take_after_blanks(",")) {
    if (in_.take_after_blanks(closing)) return list;
    add_operand(list, expression());
  }
  expect(closing);
  return list;
}

/// A dict, or a set, which serves as a list.
Node Parser::braced() {
  Node dict{Kind::dict};
  do {
    if (in_.take_after_blanks("}")) return dict;
    Node key = expression();
    if (!in_.take_after_blanks(":")) {
      if (!dict.operands.empty()) fail("':'");
      return items("}", std::move(key));
    }
    add_operand(dict, std::move(key));
    add_operand(dict, expression());
  } while (in_.take_after_blanks(","));
  expect("}");
  return dict;
}

Node Parser::call(const std::string& spelling, std::vector<Node> given, bool has_parentheses) {
  const Builtin& builtin = builtin_spelled(spelling);
  const auto& parameters = builtin.parameters;
  const std::string shown = spelling.substr(is_name_start(spelling[0]) ? 0 : 1);
  size_t next = given.size();
  given.resize(parameters.size());
  for (bool first = true; has_parentheses && !in_.take_after_blanks(")"); first = false) {
    if (!first && !in_.take_after_blanks(",")) fail("')'");
    const auto named = std::find_if(parameters.begin(), parameters.end(), [this](std::string_view parameter) {
      const size_t start = in_.offset;
      if (take_word(parameter.substr(0, parameter.find('?'))) && in_.take_after_blanks("=") &&
          in_.peek() != '=')
        return true;
      in_.offset = start;
      return false;
    });
    const size_t position =
        named == parameters.end() ? next++ : static_cast<size_t>(named - parameters.begin());
    if (position >= given.size() || given[position].kind != Kind::absent) {
      throw Error(fmt::format("'{}' is given too many arguments", shown));
    }
    given[position] = expression_or_loop();
  }
  Node node{Kind::call, {}, {}, nullptr, &builtin};
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].kind == Kind::absent && !parameters[i].ends_with('?')) {
      throw Error(fmt::format("'{}' lacks its argument '{}'", shown, parameters[i]));
    }
    add_operand(node, parameters[i] == "types" ? type_names(given[i]) : std::move(given[i]));
  }
  return node;
}

Json Parser::number() {
  const size_t start = in_.offset;
  const auto is_part = [](char c) { return is_digit(c) || c == '_'; };
  in_.take_while(is_part);
  if (is_digit(in_.peek(1)) && in_.take(".")) in_.take_while(is_part);
  if (in_.take("e-") || in_.take("e+") || (is_digit(in_.peek(1)) && in_.take("e"))) in_.take_while(is_part);
  if (std::optional<Json> value = try_parse_json(replace_all(in_.since(start), "_", ""))) return *value;
  in_.offset = start;
  fail("a number");
}

std::string Parser::quoted() {
  constexpr std::string_view escapes = "ntr\\'\"";
  constexpr std::string_view meanings = "\n\t\r\\'\"";
  const size_t start = in_.offset;
  const char quote = in_.text[in_.offset++];
  std::string text;
  for (; in_.peek() != quote; ++in_.offset) {
    if (in_.at_end()) {
      in_.offset = start;
      fail("a quote to close the string that opens");
    }
    const size_t escape = in_.peek() == '\\' ? escapes.find(in_.peek(1)) : std::string_view::npos;
    const size_t digits = in_.take("\\x") ? 2 : in_.take("\\u") ? 4 : in_.take("\\U") ? 8 : 0;
    if (digits == 0) {
      text += escape == std::string_view::npos ? in_.peek() : meanings[escape];
      if (escape != std::string_view::npos) ++in_.offset;
      continue;
    }
    const std::string_view hex = in_.rest().substr(0, digits);
    uint32_t point = 0;
    const char* end = std::from_chars(hex.data(), hex.data() + hex.size(), point, 16).ptr;
    if (end != hex.data() + digits || point > 0x10ffff || (point >> 11) == 0x1b) fail("a code point");
    append_code_point(text, point);
    in_.offset += digits - 1;
  }
  ++in_.offset;
  return text;
}

}  // namespace trodden::query::python

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "query/cursor.hpp"
#include "query/python/builtins.hpp"

namespace trodden::query::python {

/// | kind          | words           | operands                                        |
/// |---------------|-----------------|-------------------------------------------------|
/// | variable      | its name        |                                                 |
/// | list, dict    |                 | the items, or keys and values in turn           |
/// | item, slice   |                 | the container, then the key or the two bounds   |
/// | call          |                 | one for each of the builtin's parameters        |
/// | arithmetic    | the operator    | left, right                                     |
/// | comparison    | the relations   | one more than there are relations               |
/// | conditional   |                 | the value, the condition, the other value       |
/// | comprehension | the loop's names| the value, the items, the condition             |
struct Node {
  enum class Kind {
    absent,
    literal,
    variable,
    list,
    dict,
    item,
    slice,
    call,
    arithmetic,
    comparison,
    negation,
    conjunction,
    disjunction,
    conditional,
    comprehension
  };

  Kind kind = Kind::absent;
  std::vector<std::string> words;
  std::vector<Node> operands;
  Json literal;
  const Builtin* builtin = nullptr;
  int height = 0;
};

/// Reads expressions and their parts from a cursor, and stops before whatever follows them.
class Parser {
 public:
  explicit Parser(Cursor& in) : in_(in) {}

  Node expression();
  /// The part of a loop from after `for` to the end of its `if`, as a comprehension of `value`.
  Node loop(Node value);
  std::string name();
  bool take_word(std::string_view word);
  void expect(std::string_view token);
  [[noreturn]] void fail(std::string_view expected) const;

 private:
  Node disjunction();
  Node conjunction();
  Node negation();
  Node comparison();
  std::string relation();
  Node arithmetic(size_t level);
  Node filtered();
  Node signed_value();
  Node postfixed();
  Node subscript(Node container);
  Node primary();
  Node items(std::string_view closing, Node first);
  Node braced();
  Node call(const std::string& spelling, std::vector<Node> given, bool has_parentheses);
  Node expression_or_loop();
  Json number();
  std::string quoted();

  Cursor& in_;
  int depth_ = 0;
};

}  // namespace trodden::query::python

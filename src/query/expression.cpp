#include "trodden/query/expression.hpp"

#include <algorithm>

#include "query/python/evaluator.hpp"

namespace trodden::query {
namespace python {
namespace {

void check_names_in(const Node& node, const Json& variables, std::vector<std::string_view>& locals) {
  if (node.kind == Node::Kind::variable && !variables.contains(node.words[0]) &&
      std::find(locals.begin(), locals.end(), node.words[0]) == locals.end()) {
    throw undefined_variable(node.words[0], variables);
  }
  const size_t outer = locals.size();
  if (node.kind == Node::Kind::comprehension)
    locals.insert(locals.end(), node.words.begin(), node.words.end());
  for (const Node& operand : node.operands) check_names_in(operand, variables, locals);
  locals.resize(outer);
}

}  // namespace
}  // namespace python

struct Expression::Parsed {
  std::string text;
  python::Node root;
};

Expression::Expression(std::string_view text) {
  Cursor in{text};
  python::Parser parser(in);
  python::Node root = parser.expression();
  in.skip_blanks();
  if (!in.at_end()) parser.fail("an operator");
  parsed_ = std::make_shared<const Parsed>(Parsed{std::string(text), std::move(root)});
}

const std::string& Expression::text() const { return parsed_->text; }

void Expression::check_names(const Json& variables) const {
  std::vector<std::string_view> locals;
  python::check_names_in(parsed_->root, variables, locals);
}

Json Expression::evaluate(const Json& variables) const {
  return *python::Evaluator("the expression", variables).evaluate(parsed_->root);
}

}  // namespace trodden::query

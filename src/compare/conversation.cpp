#include "compare/conversation.hpp"

#include <algorithm>

#include "trodden/support/text.hpp"

namespace trodden::compare {
namespace {

std::vector<std::string> user_messages(const std::vector<Action>& actions) {
  std::vector<std::string> messages;
  for (const Action& action : actions) {
    if (action.is_said_by("user")) messages.emplace_back(trim(as_text(*action.args)));
  }
  return messages;
}

}  // namespace

Question question_of(const Sides& sides, const Json& input) {
  const std::vector<std::string> before = user_messages(sides.before());
  const std::vector<std::string> after = user_messages(sides.after());
  Question question{.text = as_text(input)};
  // An agent may wrap the input in a template or in documents. That is its doing, not the user's.
  const auto wraps_input = [&](const std::vector<std::string>& messages) {
    return messages.size() == 1 && !question.text.empty() && contains(messages.front(), trim(question.text));
  };
  if (wraps_input(before) && wraps_input(after)) return question;

  question.is_same = before.empty() || after.empty() || before == after;
  if (!after.empty() && after.front() == trim(question.text)) question.text.clear();
  for (const std::string& message : after.empty() ? before : after) {
    question.text += (question.text.empty() ? "" : "\n") + message;
  }
  return question;
}

std::vector<Turn> earlier_turns(const std::vector<Action>& actions) {
  std::vector<Turn> turns;
  for (const Action& action : actions) {
    if (action.is_said_by("user")) turns.push_back({.request = &action});
    if (turns.empty()) continue;
    if (action.is_said_by("assistant")) turns.back().reply = &action;
    if (action.role != Role::narration) turns.back().reply = nullptr;
  }
  if (!turns.empty()) turns.pop_back();
  return turns;
}

}  // namespace trodden::compare

#pragma once

#include "compare/rules/context.hpp"

namespace trodden::compare {

std::vector<Change> answer_changes(const RuleContext& context);
/// Judges the replies that end the earlier turns of a conversation, as answers are judged.
void find_changed_replies(const RuleContext& context, ChangesByRow& findings);

}  // namespace trodden::compare

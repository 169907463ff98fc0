#pragma once

#include <string_view>
#include <vector>

#include "trodden/support/text.hpp"

namespace trodden {

/// Each payment card's number, but for its last four digits, which show that another card was charged.
/// `name` is that of the member that holds the text, if any.
std::vector<TextSpan> find_card_numbers(std::string_view text, std::string_view name);

}  // namespace trodden

#include "compare/answers/sources.hpp"

#include <fmt/format.h>

#include <utility>

#include "compare/answers/reading/lexicon.hpp"
#include "compare/answers/reading/numbers.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/json_leaves.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"
#include "trodden/values/results.hpp"

namespace trodden::compare {
namespace {

/// Bounds the cost of a judgement. What lies beyond counts as not seen, and so excuses nothing.
constexpr size_t most_source_bytes = size_t{1} << 20;

void add_figures(std::string_view run, Terms& figures) {
  while (!run.empty() && !is_digit(run.back())) run.remove_suffix(1);
  while (!run.empty() && !is_digit(run.front())) run.remove_prefix(1);
  if (auto figure = contains(run, ":") ? time_of_day(run) : plain_number(run)) {
    figures.insert(std::move(*figure));
  } else {
    for_each_run(run, is_digit, [&](std::string_view digits) { figures.emplace(digits); });
  }
}

}  // namespace

void Sources::read() const {
  if (unread_.empty()) return;
  text_ = "\n";
  for (const Json* value : std::exchange(unread_, {})) {
    for_each_leaf(*values::structured(*value), [&](std::string_view /*key*/, const Json& leaf) {
      if (text_.size() >= most_source_bytes) return;
      text_ += without_accents(case_folded(as_text(leaf).substr(0, most_source_bytes))) + "\n";
    });
  }
  for_each_run(
      text_, [](char c) { return is_digit(c) || is_one_of(c, ".,:"); },
      [&](std::string_view run) { add_figures(run, figures_); });
}

bool Sources::holds(const Fact& fact) const {
  const auto [known, is_new] = answered_.try_emplace(fact.sort + " " + fact.value);
  if (is_new) known->second = search_for(fact);
  return known->second;
}

bool Sources::search_for(const Fact& fact) const {
  read();
  if (fact.sort == "month") {
    const size_t month = std::stoul(fact.value.substr(fact.value.find(' ')));
    return contains(text_, fmt::format("-{:02}-", month)) ||
           contains(text_, lexicon().month_names[month - 1]);
  }
  if (fact.sort == "time") {
    const int hour = std::stoi(fact.value);
    return figures_.contains(fact.value) ||
           (hour > 12 && contains(text_, "pm") &&
            figures_.contains(std::to_string(hour - 12) + fact.value.substr(2))) ||
           (fact.value.ends_with(":00") &&
            contains(text_, fmt::format("{} {}", (hour + 11) % 12 + 1, hour < 12 ? "am" : "pm")));
  }
  if (fact.kind != Fact::Kind::number && fact.sort != "day" && fact.sort != "year")
    return contains(text_, fact.kind == Fact::Kind::url ? case_folded(fact.value) : fact.value);
  const std::string size = fact.value.substr(fact.value.starts_with('-') ? 1 : 0);
  // Payment APIs count in cents.
  return figures_.contains(size) || (fact.sort == "money" && figures_.contains(scaled_number(size, 2)));
}

bool Sources::holds_as_value(const std::string& word) const {
  read();
  return contains(text_, "\n" + word + "\n");
}

}  // namespace trodden::compare

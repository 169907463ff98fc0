#pragma once

// Dates and times as people and programs write them in text.

#include <cstdint>
#include <set>
#include <string_view>

#include "trodden/support/regex.hpp"

namespace trodden::values {

/// Finds a date, a weekday, a time of day, or a count of seconds since 1970.
const Regex& time_pattern();
bool is_time_of_day(std::string_view text);
/// The month and the day, and the year if it is given. Their order is not known, so it is not kept.
std::multiset<int64_t> numbers_of_date(std::string_view time);

}  // namespace trodden::values

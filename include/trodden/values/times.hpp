#pragma once

// A time within a run is stored as `<now:9f2c1a>`. The digits are a digest of the time, so that a later
// run which gives that very time again, as a replay does, is no change. In a tool result the mark also
// keeps the time, after `=` if it was text and `#` if it was a number, so that a mock can give it again.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "trodden/support/regex.hpp"
#include "trodden/trajectory/trajectory.hpp"

namespace trodden::values {

/// Whether the whole text is an ISO date, a time of day, both, or a mark.
bool is_time(std::string_view text);

/// Replaces each time within the run by its mark, and forgets when the run was.
void mark_times(Trajectory& run);

bool holds_time_mark(const Json& value);
/// A stored tool result as the tool gave it.
Json with_times_restored(Json result);

/// Makes the times that count as "now" on either side of a comparison read the same: `<now>`.
class Clock {
 public:
  Clock(const Trajectory& before, const Trajectory& after);
  std::optional<Json> rewritten(const Json& leaf) const;

 private:
  const Trajectory& run_;
  std::unordered_set<std::string> marks_;
};

/// Finds a date, a weekday, a time of day, or a count of seconds since 1970.
const Regex& time_pattern();
bool is_time_of_day(std::string_view text);

struct WrittenTime {
  /// The month and the day, and the year if it is given, in the order written. A month in words comes first.
  std::vector<int64_t> date;
  std::optional<int64_t> second_of_day;
};
/// Reads a match of time_pattern(), without regard to its time zone.
WrittenTime read_time(std::string_view time);

}  // namespace trodden::values

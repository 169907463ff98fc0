#include "capture/replay/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>

#include "trodden/support/environment.hpp"
#include "trodden/values/times.hpp"

namespace trodden::capture {
namespace {

using values::WrittenTime;

constexpr int64_t seconds_a_day = 86400;
/// A run reads the clock somewhere between its start and its end.
constexpr int64_t clock_tolerance_seconds = 30 * 60;
constexpr int64_t farthest_day = 366;

/// Where the year, the month and the day are among the numbers of a date. With two numbers, there is no year.
using DateOrder = std::array<size_t, 3>;
constexpr std::array<DateOrder, 3> date_orders{{{0, 1, 2}, {2, 0, 1}, {2, 1, 0}}};

/// The days from the run's day to the date, if read in this order it is a date within a year of it.
std::optional<int64_t> days_from(int64_t run, const WrittenTime& time, const DateOrder& order) {
  using namespace std::chrono;
  const std::vector<int64_t>& numbers = time.date;
  if (order[1] >= numbers.size() || order[2] >= numbers.size() || numbers[order[1]] > 12 ||
      numbers[order[2]] > 31)
    return std::nullopt;
  const sys_days today{days(run / seconds_a_day)};
  const int this_year = static_cast<int>(year_month_day(today).year());
  std::optional<int64_t> nearest;
  for (int candidate = this_year - 1; candidate <= this_year + 1; ++candidate) {
    if (numbers.size() > 2 && numbers[order[0]] != candidate && numbers[order[0]] != candidate % 100)
      continue;
    const year_month_day date{year(candidate), month(static_cast<unsigned>(numbers[order[1]])),
                              day(static_cast<unsigned>(numbers[order[2]]))};
    if (!date.ok()) continue;
    const int64_t distance = (sys_days(date) - today).count();
    if (std::abs(distance) <= std::abs(nearest.value_or(farthest_day))) nearest = distance;
  }
  return nearest;
}

/// `then` and `now` are when the two runs were, in the time zone that the times are taken to be in.
bool is_equally_far(const WrittenTime& was, int64_t then, const WrittenTime& is, int64_t now,
                    const DateOrder& order) {
  const std::optional<int64_t> was_days = days_from(then, was, order);
  const std::optional<int64_t> is_days = days_from(now, is, order);
  if (!was_days || !is_days) return false;
  if (was.second_of_day == is.second_of_day && was_days == is_days) return true;
  if (!was.second_of_day || !is.second_of_day) return false;

  const int64_t was_seconds = *was_days * seconds_a_day + *was.second_of_day - then % seconds_a_day;
  const int64_t is_seconds = *is_days * seconds_a_day + *is.second_of_day - now % seconds_a_day;
  const bool follows_clock = std::abs(was_seconds - is_seconds) <= clock_tolerance_seconds;
  // A time on the minute is likely an appointment, unless it was the time of the run itself.
  if (*was.second_of_day % 60 == 0) return follows_clock && std::abs(was_seconds) <= clock_tolerance_seconds;
  return follows_clock || (was_days == is_days && std::abs(*was_days) <= 1);
}

}  // namespace

RunTime RunTime::now() {
  const std::time_t seconds = now_ms() / 1000;
  std::tm local{};
  ::localtime_r(&seconds, &local);
  return {seconds, seconds + local.tm_gmtoff};
}

std::optional<RunTime> RunTime::from_text(const std::string& text) {
  std::tm fields{};
  if (::strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S%z", &fields) == nullptr) return std::nullopt;
  const int64_t offset = fields.tm_gmtoff;
  const int64_t local = ::timegm(&fields);
  return RunTime{local - offset, local};
}

std::string RunTime::text() const {
  const std::time_t seconds = local;
  std::tm fields{};
  ::gmtime_r(&seconds, &fields);
  const int64_t minutes = std::abs(local - utc) / 60;
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}{}{:02}:{:02}", fields.tm_year + 1900,
                     fields.tm_mon + 1, fields.tm_mday, fields.tm_hour, fields.tm_min, fields.tm_sec,
                     local < utc ? '-' : '+', minutes / 60, minutes % 60);
}

DateMatcher::DateMatcher(const Recording& recording, RunTime now)
    : then_(RunTime::from_text(recording.time)), clock_(recording.clock), now_(now) {}

bool DateMatcher::moved_with_run(std::string_view recorded, std::string_view actual) const {
  const WrittenTime was = values::read_time(recorded);
  const WrittenTime is = values::read_time(actual);
  return std::ranges::any_of(date_orders, [&](const DateOrder& order) {
    if (then_) {
      return is_equally_far(was, then_->utc, is, now_.utc, order) ||
             is_equally_far(was, then_->local, is, now_.local, order);
    }
    // A recording of release 0.1 does not say when it was made, only which dates were within a day of that.
    return clock_.contains(recorded) && std::abs(days_from(now_.utc, is, order).value_or(farthest_day)) <= 2;
  });
}

}  // namespace trodden::capture

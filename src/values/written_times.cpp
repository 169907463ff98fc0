#include "trodden/values/written_times.hpp"

#include <fmt/format.h>

#include <charconv>

#include "trodden/support/text.hpp"

namespace trodden::values {
namespace {

constexpr std::string_view month_names = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";
constexpr std::string_view time_of_day =
    R"(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?:Z|[+-]\d\d:?\d\d)?)";
constexpr std::string_view time_zone = R"((?: [A-Z]{2,5}| [+-]\d{2,4})?)";
constexpr std::string_view decimal_digits = "0123456789";

}  // namespace

const Regex& time_pattern() {
  static const Regex pattern = [] {
    const std::string weekday = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:day|sday|nesday|rsday|urday)?";
    const std::string month =
        R"((?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?))";
    const std::string day = R"(\d\d?(?:st|nd|rd|th)?)";
    const std::string in_digits =
        R"(\d{4}[-/]\d\d[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d)";
    const std::string year = fmt::format(R"(,? (?:{}{} )?\d{{4}})", time_of_day, time_zone);
    const std::string date = fmt::format(
        R"((?:{3}|{0}\.?  ?{1}(?!:\d)(?:{2})?|{1} (?:of )?{0}(?:\.?{2})?|\d\d?-{0}-\d\d(?:\d\d)?))", month,
        day, year, in_digits);
    const std::string python_repr = R"((?<=date\(|datetime\()\d{4}(?:, \d{1,6}){2,6})";
    const std::string since_1970 = R"([12]\d{9}(?:\d{3}|\.\d+)?)";
    return Regex(fmt::format(
        R"((?<![\w-])(?:(?:{0},? )?{1}(?:(?:T|,? (?:at )?){2})?(?:,? \(?{0}\)?)?|{2}|{0}|{3}|{4})(?!\w|-\w))",
        weekday, date, time_of_day, since_1970, python_repr));
  }();
  return pattern;
}

std::multiset<int64_t> numbers_of_date(std::string_view time) {
  static const Regex clock(fmt::format("{}{}", time_of_day, time_zone));
  const std::string date = clock.replace(time, " ");
  std::multiset<int64_t> numbers;
  int64_t month = 0;
  for (const std::string_view name : split(month_names, '|')) {
    ++month;
    if (contains(date, name)) numbers.insert(month);
  }
  for (size_t at = date.find_first_of(decimal_digits); at != date.npos && numbers.size() < 3;
       at = date.find_first_of(decimal_digits, at)) {
    int64_t number = 0;
    at = static_cast<size_t>(std::from_chars(&date[at], date.data() + date.size(), number).ptr - date.data());
    numbers.insert(number);
  }
  return numbers;
}

bool is_time_of_day(std::string_view text) {
  static const Regex clock(fmt::format("^{}$", time_of_day));
  return clock.found_in(text);
}

}  // namespace trodden::values

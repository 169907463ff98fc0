#include "capture/replay/text_pieces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <ctime>
#include <set>

#include "trodden/support/environment.hpp"
#include "trodden/support/text.hpp"

namespace trodden::capture {
namespace {

constexpr std::string_view month_names = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec";
constexpr std::string_view time_of_day =
    R"(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?:Z|[+-]\d\d:?\d\d)?)";
constexpr std::string_view time_zone = R"((?: [A-Z]{2,5}| [+-]\d{2,4})?)";
constexpr std::string_view decimal_digits = "0123456789";
constexpr int64_t seconds_a_day = 86400;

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

bool is_word_byte(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '-'; }

class PieceCutter {
 public:
  explicit PieceCutter(std::string_view text) : text_(text) {}

  /// Cuts up to `end`: first at the matches of each rule in turn, then at times, then at words.
  void cut(size_t end, const project::Normalizer* rule, const project::Normalizer* last_rule) {
    const bool by_rule = rule != last_rule;
    const auto cut_finer = [&](size_t to) { by_rule ? cut(to, rule + 1, last_rule) : cut_words(to); };
    const Regex& pattern = by_rule ? rule->pattern : time_pattern();
    for (size_t from = at_; from < end;) {
      const std::optional<Regex::Match> match = pattern.find(text_.substr(0, end), from);
      if (!match) break;
      from = match->end;
      if (match->begin == match->end) {
        ++from;
        continue;
      }
      cut_finer(match->begin);
      add(by_rule ? Piece::Kind::normalized : Piece::Kind::time, match->end);
      if (by_rule) pieces.back().rule = rule->as;
    }
    cut_finer(end);
  }

  std::vector<Piece> pieces;

 private:
  void cut_words(size_t end) {
    while (at_ < end) {
      const bool in_word = is_word_byte(text_[at_]);
      size_t to = at_;
      while (to < end && is_word_byte(text_[to]) == in_word) {
        // In JSON text, the n of \n is no part of the next word.
        const bool escape = text_[to] == '\\' && to + 1 < end && contains("nrt\\", text_.substr(to + 1, 1));
        to += escape ? 2 : 1;
      }
      add(in_word ? Piece::Kind::word : Piece::Kind::filler, to);
    }
  }

  void add(Piece::Kind kind, size_t end) {
    pieces.push_back({kind, text_.substr(at_, end - at_), text_.substr(0, at_)});
    at_ = end;
  }

  std::string_view text_;
  size_t at_ = 0;
};

/// Month and day, and the year if it is given, in whichever order.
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

}  // namespace

std::vector<Piece> pieces_of(std::string_view text, const std::vector<project::Normalizer>& rules) {
  PieceCutter cutter(text);
  cutter.cut(text.size(), rules.data(), rules.data() + rules.size());
  return std::move(cutter.pieces);
}

bool is_near_now(std::string_view time, int days) {
  const int64_t now = now_ms() / 1000;
  constexpr size_t digits_of_seconds = 10;
  if (time.size() >= digits_of_seconds && time.find_first_not_of(decimal_digits) >= digits_of_seconds) {
    return std::abs(std::stoll(std::string(time.substr(0, digits_of_seconds))) - now) <= days * seconds_a_day;
  }
  const std::multiset<int64_t> numbers = numbers_of_date(time);
  for (int offset = -days; offset <= days; ++offset) {
    const std::time_t then = now + offset * seconds_a_day;
    std::tm day{};
    ::gmtime_r(&then, &day);
    const auto is_day_with = [&](std::multiset<int64_t> year) {
      year.insert({day.tm_mon + 1, day.tm_mday});
      return numbers == year;
    };
    if (is_day_with({day.tm_year + 1900}) || is_day_with({day.tm_year % 100}) || is_day_with({})) return true;
  }
  return false;
}

std::string lead_of(const Piece& piece, std::string_view key) {
  constexpr size_t reach = 60;
  if (piece.before.empty()) return fmt::format("{}: ", key);
  return replace_all(piece.before.substr(piece.before.size() - std::min(reach, piece.before.size())), "\\n",
                     "\n");
}

/// "Now" alone is not enough: it also tells of a change, as in "your flight is now at 9:00".
bool is_called_now(const Piece& piece, std::string_view key) {
  static const Regex current(
      R"((?i)\b(?:today(?:'|’)s date|current[ _]?(?:local |utc )?(?:date|time|day)(?:[ _/]?time| and time|stamp)?)(?: is)?(?: now)?\W{1,4}$)");
  static const Regex today(R"((?i)(?:\btoday is|(?:^|[^\w ]) *today)\W{1,4}$)");
  static const Regex clock(fmt::format("^{}$", time_of_day));
  const std::string lead = lead_of(piece, key);
  return current.found_in(lead) || (today.found_in(lead) && !clock.found_in(piece.text));
}

void for_each_text(const Json& value, std::string_view key,
                   const std::function<void(std::string_view text, std::string_view key)>& visit) {
  if (value.is_string()) {
    visit(value.get_ref<const std::string&>(), key);
  } else if (value.is_object()) {
    for (const auto& [name, inner] : value.get_ref<const Json::object_t&>())
      for_each_text(inner, name, visit);
  } else if (value.is_array()) {
    for (const Json& inner : value) for_each_text(inner, key, visit);
  } else if (as_number(value)) {
    visit(to_text(value), key);
  }
}

}  // namespace trodden::capture

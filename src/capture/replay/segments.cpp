#include "capture/replay/segments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trodden/support/characters.hpp"
#include "trodden/support/json_leaves.hpp"
#include "trodden/support/text.hpp"
#include "trodden/values/times.hpp"

namespace trodden::capture {
namespace {

bool is_word_byte(char c) { return is_alphanumeric(c) || c == '_' || c == '-'; }

class Segmenter {
 public:
  explicit Segmenter(std::string_view text) : text_(text) {}

  /// Cuts up to `end`: first at the matches of each rule in turn, then at times, then at words.
  void cut(size_t end, const project::Normalizer* rule, const project::Normalizer* last_rule) {
    const bool by_rule = rule != last_rule;
    const auto cut_finer = [&](size_t to) { by_rule ? cut(to, rule + 1, last_rule) : cut_words(to); };
    const Regex& pattern = by_rule ? rule->pattern : values::time_pattern();
    for (size_t from = at_; from < end;) {
      const std::optional<Regex::Match> match = pattern.find(text_.substr(0, end), from);
      if (!match) break;
      from = match->end;
      if (match->begin == match->end) {
        ++from;
        continue;
      }
      cut_finer(match->begin);
      add(by_rule ? Segment::Kind::normalized : Segment::Kind::time, match->end);
      if (by_rule) segments.back().rule = rule->as;
    }
    cut_finer(end);
  }

  std::vector<Segment> segments;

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
      add(in_word ? Segment::Kind::word : Segment::Kind::separator, to);
    }
  }

  void add(Segment::Kind kind, size_t end) {
    segments.push_back({kind, text_.substr(at_, end - at_), text_.substr(0, at_)});
    at_ = end;
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

std::vector<Segment> segments_of(std::string_view text, const std::vector<project::Normalizer>& rules) {
  Segmenter segmenter(text);
  segmenter.cut(text.size(), rules.data(), rules.data() + rules.size());
  return std::move(segmenter.segments);
}

std::string lead_of(const Segment& segment, std::string_view key) {
  constexpr size_t reach = 60;
  if (segment.before.empty()) return fmt::format("{}: ", key);
  return replace_all(segment.before.substr(segment.before.size() - std::min(reach, segment.before.size())),
                     "\\n", "\n");
}

/// "Now" alone is not enough: it also tells of a change, as in "your flight is now at 9:00".
bool is_called_now(const Segment& segment, std::string_view key) {
  static const Regex current(
      R"((?i)\b(?:today(?:'|’)s date|current[ _]?(?:local |utc )?(?:date|time|day)(?:[ _/]?time| and time|stamp)?)(?: is)?(?: now)?\W{1,4}$)");
  static const Regex today(R"((?i)(?:\btoday is|(?:^|[^\w ]) *today)\W{1,4}$)");
  const std::string lead = lead_of(segment, key);
  return current.found_in(lead) || (today.found_in(lead) && !values::is_time_of_day(segment.text));
}

void for_each_text(const Json& value, std::string_view key,
                   const std::function<void(std::string_view text, std::string_view key)>& visit) {
  const auto visit_leaf = [&](std::string_view name, const Json& leaf) {
    if (leaf.is_string()) visit(leaf.get_ref<const std::string&>(), name);
    if (as_number(leaf)) visit(to_text(leaf), name);
    return false;
  };
  any_leaf(value, visit_leaf, key);
}

}  // namespace trodden::capture

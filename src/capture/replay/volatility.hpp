#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "capture/exchange.hpp"
#include "capture/replay/text_pieces.hpp"
#include "capture/replay/vocabulary.hpp"

namespace trodden::capture {

/// Where a value of a request came from, which decides the evidence that can free it.
enum class Origin { system_prompt, tool_result, other };

/// Values of this run that stand for values of the recording.
class StandIns {
 public:
  void add(std::string_view recorded, std::string_view actual);
  void add_all(const StandIns& more);
  bool pairs(std::string_view recorded, std::string_view actual) const;
  /// The latest stand-in, or null.
  const std::string* find(std::string_view recorded) const;
  bool empty() const { return latest_.empty(); }

 private:
  std::set<std::pair<std::string, std::string>> pairs_;
  std::map<std::string, std::string, std::less<>> latest_;
};

/// What a replay has learned so far.
struct Evidence {
  const project::Rules& rules;
  std::set<std::string, std::less<>> clock;  ///< The recording's own dates and times.
  StandIns values;                           ///< Ids and times from tool results.
  StandIns call_ids;                         ///< The provider's ids of replies and tool calls.
  /// Of all requests and replies so far, since a request need not repeat the conversation.
  Vocabulary recorded_words{rules};
  Vocabulary actual_words{rules};
  /// Recorded and actual values that were paired before, and are not compared again.
  std::set<std::pair<const Json*, const Json*>> settled;

  /// A recorded response, with each value from a tool result replaced by its stand-in.
  void substitute(Json& response, std::string_view key = "") const;
};

/// Compares the texts of one recorded request with those of an actual one.
class TextMatcher {
 public:
  /// Offsets into the two texts.
  struct Parting {
    size_t recorded = 0;
    size_t actual = 0;
  };

  TextMatcher(const Evidence& evidence, const ModelRequest& recorded, const ModelRequest& actual)
      : evidence_(evidence), recorded_(recorded), actual_(actual) {}

  /// Nothing where they differ only in volatile values.
  std::optional<Parting> compare(std::string_view recorded, std::string_view actual, std::string_view key,
                                 Origin origin);

  /// The stand-ins that the comparisons rest on.
  StandIns found;

 private:
  bool stands_in(const Piece& was, const Piece& now, std::string_view key, Origin origin);
  bool is_moved_time(const Piece& was, const Piece& now, std::string_view key) const;
  bool is_fresh_id(const Piece& was, const Piece& now, std::string_view key) const;
  std::array<const StandIns*, 3> all_stand_ins() const { return {&evidence_.values, &found, &in_text_}; }

  const Evidence& evidence_;
  const ModelRequest& recorded_;
  const ModelRequest& actual_;
  StandIns in_text_;  ///< These count only if the rest of their text matches.
};

}  // namespace trodden::capture

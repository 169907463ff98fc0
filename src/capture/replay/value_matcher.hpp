#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/replay/text_matcher.hpp"
#include "trodden/query/jsonpath.hpp"

namespace trodden::capture {

/// The first place where two values differ.
struct ValueDifference {
  query::NodePath path;
  size_t line = 0;  ///< From 1, within a text; 0 for any other value.
  std::string before;
  std::string after;
};

/// Compares the values of one recorded request with those of an actual one.
class ValueMatcher {
 public:
  ValueMatcher(const MatchState& state, const ModelRequest& recorded, const ModelRequest& actual)
      : state_(state), texts_(state, recorded, actual) {}

  /// For a message or a member of the request, where call ids are no difference.
  std::optional<ValueDifference> compare_envelope(const Json& recorded, const Json& actual,
                                                  const std::string& key, Origin origin);
  /// For the user's own data, where a member named "id" is data too.
  std::optional<ValueDifference> compare_data(const Json& recorded, const Json& actual, Origin origin);

  const Substitutions& found() const { return texts_.found; }

 private:
  struct Context {
    std::string_view key;
    Origin origin;
    bool is_data;
  };

  std::optional<ValueDifference> compare(const Json& recorded, const Json& actual, Context context);
  std::optional<ValueDifference> compare_objects(const Json& recorded, const Json& actual, Context context);
  std::optional<ValueDifference> compare_arrays(const Json& recorded, const Json& actual, Context context);
  std::optional<ValueDifference> compare_texts(const Json& recorded, const Json& actual, Context context);
  bool same_call_id(const std::string& recorded, const std::string& actual);

  const MatchState& state_;
  TextMatcher texts_;
  Substitutions call_ids_;
};

/// Whether a member of this name holds the id of a reply, an item or a call, where it is not the user's data.
bool holds_provider_id(std::string_view key);

/// `actual`, with the results of parallel calls in the recorded order, whichever finished first.
std::vector<const Json*> in_recorded_order(const std::vector<const Json*>& recorded,
                                           std::vector<const Json*> actual);

}  // namespace trodden::capture

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "compare/differences.hpp"
#include "trodden/trajectory/trajectory.hpp"

namespace trodden::compare {

/// The ids and times that a run's tools handed out in place of those that the baseline's did.
class FreshIds {
 public:
  /// A recorded id in whose place a result of the run gave another.
  struct Superseded {
    std::string successor;
    size_t step = 0;  ///< Of the run's call.
    bool by_write = false;
  };

  /// Learns from the results of one call, made on both sides with equal arguments. `step` is the run's.
  void learn(const Step& before, const Step& after, bool is_write, size_t step);
  /// Learns from an argument that recording showed to be new in every run.
  void learn_made_up(const Json& before, const Json& after);

  bool empty() const { return recorded_.empty(); }
  /// With the baseline's ids in place of the run's, in its leaves and in the names of its members.
  LazyCopy with_recorded_ids(LazyCopy value) const;
  /// Whether the arguments name something that the run made by the id of another that the baseline made.
  bool holds_reused_id(const Json& args) const;
  /// Each superseded id that the value holds, whole or inside text.
  std::vector<std::pair<std::string, Superseded>> superseded_in(const Json& value) const;

 private:
  void add(std::string now, std::string before);
  /// Nothing where the leaf holds none of the run's ids.
  std::optional<Json> as_recorded(std::string_view key, const Json& leaf) const;
  bool may_hold_id(std::string_view key, const Json& number) const;
  /// The recorded id, and the length of the fresh one at `at`.
  std::optional<std::pair<std::string_view, size_t>> id_at(std::string_view text, size_t at) const;

  std::map<std::string, std::string, std::less<>> recorded_;  ///< By the run's value.
  std::set<std::string> made_in_baseline_;                    ///< The recorded ids that writes handed out.
  std::map<std::string, Superseded, std::less<>> superseded_;
  std::set<size_t, std::greater<>> lengths_;
  std::set<std::string> source_words_;  ///< In the names of the tools that gave ids, such as `event`.
};

}  // namespace trodden::compare

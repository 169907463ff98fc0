#include "compare/align/sequences.hpp"

#include <algorithm>
#include <unordered_map>

// dtl 1.20 assigns to a member in `void enableTrivial() const`, which newer compilers reject. This
// turns that `const` into part of a trailing return type, and is harmless in 1.21.
// clang-format off
#define enableTrivial() enableTrivialUnused(); auto enableTrivial() -> void  // NOLINT
// clang-format on
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-qualifiers"
#include <dtl/dtl.hpp>
#pragma GCC diagnostic pop
#undef enableTrivial

namespace trodden::compare {
namespace {

/// dtl is quadratic in the worst case, so it never sees more than this many elements a side.
constexpr size_t diff_window = 256;

struct Element {
  Hash hash = 0;
  size_t index = 0;
};
using Elements = std::span<const Element>;

/// Positions within the two spans.
std::vector<Match> shortest_edit(Elements before, Elements after) {
  const auto hashes = [](Elements elements) {
    std::vector<Hash> all;
    for (const Element& element : elements) all.push_back(element.hash);
    return all;
  };
  dtl::Diff<Hash> diff(hashes(before), hashes(after));
  diff.compose();
  std::vector<Match> matches;
  Match at;
  for (const auto& edit : diff.getSes().getSequence()) {
    if (edit.second.type == dtl::SES_COMMON) matches.push_back(at);
    if (edit.second.type != dtl::SES_ADD) ++at.before;
    if (edit.second.type != dtl::SES_DELETE) ++at.after;
  }
  return matches;
}

void match_by_windows(Elements before, Elements after, std::vector<Match>& matches) {
  while (!before.empty() && !after.empty()) {
    Match used{1, 1};
    if (before.front().hash == after.front().hash) {
      matches.push_back({before.front().index, after.front().index});
    } else {
      const Match size{std::min(before.size(), diff_window), std::min(after.size(), diff_window)};
      const bool is_last = size.before == before.size() && size.after == after.size();
      used = size;
      for (const Match match : shortest_edit(before.first(size.before), after.first(size.after))) {
        matches.push_back({before[match.before].index, after[match.after].index});
        // Matches near a window's far edge are guesses: leave those to the next window.
        if (!is_last && std::max(match.before, match.after) >= diff_window / 2) {
          used = {match.before + 1, match.after + 1};
          break;
        }
      }
    }
    before = before.subspan(used.before);
    after = after.subspan(used.after);
  }
}

/// The longest chain that rises in `after`, of matches that already rise in `before`.
std::vector<Match> longest_rising(const std::vector<Match>& matches) {
  std::vector<size_t> tails;
  std::vector<size_t> previous(matches.size());
  for (size_t i = 0; i < matches.size(); ++i) {
    const auto place = std::ranges::partition_point(
        tails, [&](size_t tail) { return matches[tail].after < matches[i].after; });
    previous[i] = place == tails.begin() ? 0 : *(place - 1);
    if (place == tails.end()) {
      tails.push_back(i);
    } else {
      *place = i;
    }
  }
  std::vector<Match> chain(tails.size());
  size_t link = tails.empty() ? 0 : tails.back();
  for (size_t i = chain.size(); i-- > 0; link = previous[link]) chain[i] = matches[link];
  return chain;
}

struct Occurrences {
  size_t before = 0;
  size_t after = 0;
  size_t place_after = 0;
};

/// Drops what only one side has, and cuts a long rest at the elements that each side has once.
void match_middle(std::span<const Hash> before, std::span<const Hash> after, size_t offset,
                  std::vector<Match>& matches) {
  std::unordered_map<Hash, Occurrences> seen(before.size());
  for (const Hash hash : before) ++seen[hash].before;
  std::vector<Element> now;
  for (size_t i = 0; i < after.size(); ++i) {
    const auto found = seen.find(after[i]);
    if (found == seen.end()) continue;
    ++found->second.after;
    found->second.place_after = now.size();
    now.push_back({after[i], offset + i});
  }
  std::vector<Element> old;
  std::vector<Match> unique;
  for (size_t i = 0; i < before.size(); ++i) {
    const Occurrences& count = seen[before[i]];
    if (count.before == 1 && count.after == 1) unique.push_back({old.size(), count.place_after});
    if (count.after > 0) old.push_back({before[i], offset + i});
  }
  if (std::max(old.size(), now.size()) <= diff_window) unique.clear();

  Match from;
  for (const Match anchor : longest_rising(unique)) {
    match_by_windows(Elements(old).subspan(from.before, anchor.before - from.before),
                     Elements(now).subspan(from.after, anchor.after - from.after), matches);
    matches.push_back({old[anchor.before].index, now[anchor.after].index});
    from = {anchor.before + 1, anchor.after + 1};
  }
  match_by_windows(Elements(old).subspan(from.before), Elements(now).subspan(from.after), matches);
}

}  // namespace

std::vector<Match> common_subsequence(std::span<const Hash> before, std::span<const Hash> after) {
  const size_t shorter = std::min(before.size(), after.size());
  size_t head = 0;
  while (head < shorter && before[head] == after[head]) ++head;
  size_t tail = 0;
  while (head + tail < shorter && before[before.size() - 1 - tail] == after[after.size() - 1 - tail]) ++tail;

  std::vector<Match> matches;
  for (size_t i = 0; i < head; ++i) matches.push_back({i, i});
  if (head + tail < shorter) {
    match_middle(before.subspan(head, before.size() - head - tail),
                 after.subspan(head, after.size() - head - tail), head, matches);
  }
  for (size_t left = tail; left > 0; --left) matches.push_back({before.size() - left, after.size() - left});
  return matches;
}

}  // namespace trodden::compare

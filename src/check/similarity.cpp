#include "check/similarity.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "trodden/support/unicode.hpp"

namespace trodden::check {
namespace {

std::u32string code_points_of(std::string_view text) {
  std::u32string points;
  for (size_t at = 0; at < text.size();) points += next_code_point(text, at);
  return points;
}

/// Finds the longest block that two texts share, then does the same on each side of it.
class BlockMatcher {
 public:
  BlockMatcher(std::u32string_view left, std::u32string_view right)
      : left_(left), right_(right), runs_(right.size() + 1) {
    for (size_t i = 0; i < right.size(); ++i) places_[right[i]].push_back(i);
    if (right.size() < 200) return;
    // In a longer text, a common character may extend a block but does not start one.
    std::erase_if(places_, [&](const auto& entry) { return entry.second.size() > right.size() / 100 + 1; });
  }

  size_t matched() {
    size_t total = 0;
    std::vector<Window> open = {{0, left_.size(), 0, right_.size()}};
    while (!open.empty()) {
      const Window window = open.back();
      open.pop_back();
      const Window block = extended(longest_block(window), window);
      if (block.left_begin == block.left_end) {
        if (work_left_ == 0) total += extended(end_of(window), window).size();
        continue;
      }
      total += block.size();
      open.push_back({window.left_begin, block.left_begin, window.right_begin, block.right_begin});
      open.push_back({block.left_end, window.left_end, block.right_end, window.right_end});
    }
    return total;
  }

 private:
  struct Window {
    size_t left_begin, left_end, right_begin, right_end;
    size_t size() const { return left_end - left_begin; }
  };
  struct Run {
    size_t row = 0;
    size_t length = 0;
  };

  static Window end_of(const Window& window) {
    return {window.left_end, window.left_end, window.right_end, window.right_end};
  }

  Window longest_block(const Window& window) {
    Window best{window.left_begin, window.left_begin, window.right_begin, window.right_begin};
    ++row_;
    for (size_t i = window.left_begin; i < window.left_end && work_left_ > 0; ++i) {
      ++row_;
      --work_left_;
      const auto found = places_.find(left_[i]);
      if (found == places_.end()) continue;
      const auto first = std::lower_bound(found->second.begin(), found->second.end(), window.right_begin);
      auto place = std::lower_bound(first, found->second.end(), window.right_end);
      work_left_ -= std::min(work_left_, static_cast<size_t>(place - first));
      // Backwards, so that runs_ still holds the row before; of equal blocks, the earliest wins.
      while (place != first) {
        const size_t j = *--place;
        const size_t length = 1 + (runs_[j].row == row_ - 1 ? runs_[j].length : 0);
        runs_[j + 1] = {row_, length};
        if (length > best.size() || (length == best.size() && best.left_end == i + 1)) {
          best = {i + 1 - length, i + 1, j + 1 - length, j + 1};
        }
      }
    }
    return best;
  }

  Window extended(Window block, const Window& window) const {
    while (block.left_begin > window.left_begin && block.right_begin > window.right_begin &&
           left_[block.left_begin - 1] == right_[block.right_begin - 1]) {
      --block.left_begin;
      --block.right_begin;
    }
    while (block.left_end < window.left_end && block.right_end < window.right_end &&
           left_[block.left_end] == right_[block.right_end]) {
      ++block.left_end;
      ++block.right_end;
    }
    return block;
  }

  std::u32string_view left_;
  std::u32string_view right_;
  std::map<char32_t, std::vector<size_t>> places_;
  std::vector<Run> runs_;
  size_t row_ = 0;
  size_t work_left_ = 50'000'000;
};

}  // namespace

double text_similarity(std::string_view before, std::string_view after) {
  const std::u32string left = code_points_of(normalized(before));
  const std::u32string right = code_points_of(normalized(after));
  if (left == right) return 1;
  return 2.0 * static_cast<double>(BlockMatcher(left, right).matched()) /
         static_cast<double>(left.size() + right.size());
}

}  // namespace trodden::check

#include "compare/align/path_patterns.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "trodden/support/characters.hpp"

namespace trodden::compare {
namespace {

constexpr std::string_view piece_separators = "/?&=#.";
/// A shorter number is more likely an amount than a time or an id.
constexpr size_t digits_of_an_id = 9;

bool is_piece_separator(std::string_view piece) { return is_one_of(piece.front(), piece_separators); }

}  // namespace

std::vector<std::string_view> pieces_of(std::string_view text) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, std::max<size_t>(1, text.find_first_of(piece_separators))));
    text.remove_prefix(pieces.back().size());
  }
  return pieces;
}

bool fits_pattern(std::string_view text, std::string_view pattern) {
  const std::vector<std::string_view> given = pieces_of(text);
  const std::vector<std::string_view> wanted = pieces_of(pattern);
  return std::equal(given.begin(), given.end(), wanted.begin(), wanted.end(),
                    [](std::string_view piece, std::string_view place) {
                      return piece == place || (place == "*" && !is_piece_separator(piece));
                    });
}

VaryingParts varying_parts(const std::vector<std::vector<std::string>>& recordings) {
  std::map<std::string_view, std::set<size_t>> holders;
  for (size_t i = 0; i < recordings.size(); ++i) {
    for (const std::string& value : recordings[i]) {
      for (const std::string_view piece : pieces_of(value)) holders[piece].insert(i);
    }
  }
  VaryingParts found;
  found.share_a_part = std::ranges::any_of(holders, [&](const auto& entry) {
    return !is_piece_separator(entry.first) && entry.second.size() == recordings.size();
  });

  std::set<std::set<std::string>> alternatives;
  for (const std::vector<std::string>& values : recordings) {
    std::set<std::string> patterns;
    for (const std::string& value : values) {
      std::string pattern;
      for (const std::string_view piece : pieces_of(value)) {
        const bool is_number = has_only(piece, is_digit) && piece.size() < digits_of_an_id;
        const bool varies = holders[piece].size() == 1 && !is_number && !is_piece_separator(piece);
        pattern += varies ? "*" : piece;
      }
      patterns.insert(std::move(pattern));
    }
    alternatives.insert(std::move(patterns));
  }
  if (alternatives.size() == 1)
    found.patterns.assign(alternatives.begin()->begin(), alternatives.begin()->end());
  return found;
}

}  // namespace trodden::compare

#include "trodden/compare/text_diff.hpp"

#include "unit/compare/runs.hpp"

using compare::TextPiece;

namespace {

std::string marked_up(std::string_view before, std::string_view after) {
  std::string text;
  for (const TextPiece& piece : compare::word_diff(before, after)) {
    const bool is_removed = piece.kind == TextPiece::Kind::removed;
    text += piece.kind == TextPiece::Kind::same ? piece.text
            : is_removed                        ? "[-" + piece.text + "-]"
                                                : "{+" + piece.text + "+}";
  }
  return text;
}

}  // namespace

TEST_CASE("answers are diffed word by word") {
  CHECK(marked_up("It is $49.00.", "It is $490.00.") == "It is [-$49.00-]{+$490.00+}.");
  CHECK(marked_up("a big red bus", "a small blue bus") == "a [-big red-]{+small blue+} bus");
  CHECK(marked_up("返金は承認", "返金は拒否") == "返金は[-承認-]{+拒否+}");
  CHECK(marked_up("", "new") == "{+new+}");
}

TEST_CASE("files are diffed in hunks") {
  CHECK(compare::unified_diff("same\n", "same\n").empty());
  CHECK(compare::unified_diff("", "a\n") == "@@ -0,0 +1 @@\n+a\n");
  CHECK(compare::unified_diff("a\n", "a") == "@@ -1 +1 @@\n-a\n+a\n\\ No newline at end of file\n");
  CHECK(compare::unified_diff("a\n1\n2\n3\n4\n5\n6\n7\nb\n", "A\n1\n2\n3\n4\n5\n6\n7\n") ==
        "@@ -1,4 +1,4 @@\n-a\n+A\n 1\n 2\n 3\n@@ -6,4 +6,3 @@\n 5\n 6\n 7\n-b\n");
}

TEST_CASE("a long shifted sequence still gets its shortest diff") {
  std::string first;
  std::string second;
  for (int i = 0; i < 3000; ++i) (i < 1000 ? first : second) += std::to_string(i) + "\n";
  const std::string diff = compare::unified_diff(first + second, second + first);
  CHECK(std::count(diff.begin(), diff.end(), '\n') == 2000 + 2 * 4);
}

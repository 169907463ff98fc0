#include "compare/answers/reading/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compare/answers/reading/lexicon.hpp"
#include "compare/answers/reading/numbers.hpp"
#include "trodden/support/characters.hpp"
#include "trodden/support/regex.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"
#include "trodden/values/times.hpp"
#include "trodden/values/words.hpp"

namespace trodden::compare {
namespace {

using TokenKind = Token::Kind;
constexpr size_t stem_letters = 6;
constexpr size_t longest_unspaced_word = 9;

bool is_among(char32_t c, std::u32string_view set) { return set.find(c) != std::u32string_view::npos; }
bool is_spaced_letter(char32_t c) { return ascii_digit(c) != 0 || (is_word_character(c) && !is_unspaced(c)); }

bool is_initial_or_title(const Token& token) {
  return token.is_capitalised &&
         (token.raw.size() == 1 || token.text == "number" || (token.raw.size() <= 5 && token.raw[1] == '.') ||
          (lexicon().title.contains(token.text) && is_lower(token.raw[1])));
}

/// Scripts without capitals show a name by its place: "首都是北京。", "首都は東京です". Its length, or 0.
size_t named_complement(std::string_view before, std::string_view rest) {
  static const Regex complement(R"(^((?![的了。、])[\p{Han}\p{Katakana}ー]){2,6}(?=です|でした|。|$))");
  if (!before.ends_with("は") && !before.ends_with("是") && !before.ends_with("为") &&
      !before.ends_with("為"))
    return 0;
  const auto match = complement.find(valid_utf8(rest.substr(0, 40)));
  return match ? match->end : 0;
}

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view text) : text_(text) {}

  std::vector<Token> run() && {
    while (at_ < text_.size()) {
      const std::string_view rest = text_.substr(at_);
      const char32_t c = peek(at_);
      if (rest.starts_with("http://") || rest.starts_with("https://") || rest.starts_with("www.")) {
        read_url();
      } else if (is_spaced_letter(c)) {
        read_compound();
      } else if (is_unspaced(c)) {
        read_unspaced();
      } else {
        read_punctuation();
      }
    }
    return std::move(tokens_);
  }

 private:
  char32_t peek(size_t at) const { return at < text_.size() ? next_code_point(text_, at) : U'\n'; }

  Token& emit(TokenKind kind, std::string text, std::string_view raw) {
    tokens_.push_back(
        {kind, std::move(text), raw, clause_, std::exchange(opens_sentence_, false), false, in_heading_});
    sentence_ += tokens_.back().opens_sentence ? 1 : 0;
    tokens_.back().sentence = sentence_;
    tokens_.back().is_aside = in_parentheses_;
    return tokens_.back();
  }

  void read_url() {
    size_t end = at_;
    while (end < text_.size() && !is_space(text_[end]) && !is_wide(text_[end]) &&
           !is_one_of(text_[end], "<>\"'`)]"))
      ++end;
    std::string_view url = text_.substr(at_, end - at_);
    while (is_one_of(url.back(), ".,;:!?/*")) url.remove_suffix(1);
    at_ += url.size();
    emit(TokenKind::url, std::string(url), url);
  }

  void read_punctuation() {
    const size_t begin = at_;
    const char32_t c = next_code_point(text_, at_);
    const std::string_view raw = text_.substr(begin, at_ - begin);
    if (is_among(c, U"$€£¥₹%✅❌")) emit(TokenKind::word, std::string(raw), raw);
    if (c == '#' && line_start_ == tokens_.size() && peek(at_) == ' ') in_heading_ = true;
    if (c == ':' && tokens_.size() <= line_start_ + 4) {
      for (size_t i = line_start_; i < tokens_.size(); ++i) tokens_[i].is_heading = true;
    }
    if (is_among(c, U"()\n")) in_parentheses_ = c == '(';
    if (c == '.' && !tokens_.empty() && is_initial_or_title(tokens_.back())) return;
    if (is_among(c, U"?？؟")) {
      for (auto token = tokens_.rbegin(); token != tokens_.rend() && token->clause == clause_; ++token)
        token->is_asked = true;
    }
    if (is_among(c, U".!?\n。！？।؟|")) opens_sentence_ = true;
    if (is_among(c, U".!?\n。！？।؟|,;:()—、，；：،")) ++clause_;
    if (c == '\n') {
      line_start_ = tokens_.size();
      in_heading_ = false;
    }
  }

  /// Words that the lexicon knows, and every two letters in a row between them.
  void read_unspaced() {
    name_end_ = std::max(name_end_, at_ + named_complement(text_.substr(0, at_), text_.substr(at_)));
    std::vector<size_t> ends;
    for (size_t at = at_;
         ends.size() < longest_unspaced_word && is_unspaced(peek(at)) && !is_spaced_letter(peek(at));) {
      next_code_point(text_, at);
      ends.push_back(at);
    }
    const auto up_to = [&](size_t end) { return text_.substr(at_, end - at_); };
    const auto known =
        std::find_if(ends.rbegin(), ends.rend(), [&](size_t end) { return lexicon().knows(up_to(end)); });
    if (known != ends.rend()) {
      emit(TokenKind::word, std::string(up_to(*known)), up_to(*known));
      at_ = *known;
      return;
    }
    // Hiragana spells endings and particles, which any two sentences share.
    const bool has_pair = ends.size() > 1 && !is_hiragana(peek(ends[0]));
    const bool was_paired =
        !tokens_.empty() && tokens_.back().raw.data() + tokens_.back().raw.size() > text_.data() + at_;
    if (!is_hiragana(peek(at_)) && (has_pair || !was_paired)) {
      const std::string_view word = up_to(ends[has_pair ? 1 : 0]);
      emit(TokenKind::word, std::string(word), word).is_capitalised = at_ < name_end_;
    }
    at_ = ends[0];
  }

  /// Letters and digits, and the punctuation that joins them.
  void read_compound() {
    const size_t begin = at_;
    while (is_spaced_letter(peek(at_)) ||
           (is_among(peek(at_), U".,:-_/@+") && is_spaced_letter(peek(at_ + 1)))) {
      next_code_point(text_, at_);
    }
    const std::string_view raw = text_.substr(begin, at_ - begin);
    const std::string_view lead = text_.substr(0, begin);
    const bool numbers_a_list = line_start_ == tokens_.size() && raw.size() <= 2 && has_only(raw, is_digit) &&
                                is_among(peek(at_), U".)") && peek(at_ + 1) == ' ' &&
                                (begin > 0 || contains(text_, "\n2"));
    const bool is_citation =
        lead.ends_with(" [") && peek(at_) == ']' && raw.size() <= 2 && has_only(raw, is_digit);
    if (numbers_a_list || is_citation) return;
    if (raw == "t" && !tokens_.empty() && (lead.ends_with("n'") || lead.ends_with("n’"))) {
      std::string& verb = tokens_.back().text;
      if (verb != "can") verb = verb == "won" ? "will" : verb.substr(0, verb.size() - 1);
      emit(TokenKind::word, "not", raw);
      return;
    }
    const size_t first = tokens_.size();
    add_compound(raw);
    const bool is_option =
        raw.size() == 1 && is_lower(raw.front()) && lead.ends_with(" (") && peek(at_) == ')';
    if (is_option) tokens_.back().is_capitalised = true;
    const bool is_negative =
        lead.ends_with(" -") || lead == "-" || lead.ends_with("−") || lead.ends_with("-$");
    if (is_negative && first < tokens_.size() && tokens_[first].kind == TokenKind::number)
      tokens_[first].text.insert(0, "-");
  }

  void add_compound(std::string_view raw) {
    const std::string text = with_ascii_digits(raw);
    if (!has_digit(text)) {
      add_words(raw);
    } else if (text.size() >= 10 && text[4] == '-' && values::is_time(text)) {
      add_date(text, raw);
    } else if (is_code_number(text)) {
      emit(TokenKind::id, text, raw);
    } else if (const auto figure = figure_in(with_scale_spelled_out(text))) {
      add_figure(*figure, raw);
    } else if (!add_range(text, raw)) {
      emit(TokenKind::id, case_folded(text), raw);
    }
  }

  /// Its zeros count: "007123", or "2.10" as a version.
  bool is_code_number(std::string_view text) const {
    if (has_only(text, is_digit)) return text.size() > 3 && text.front() == '0';
    return !tokens_.empty() && tokens_.back().text == "version" && text.back() == '0' &&
           !text.ends_with(".0");
  }

  /// "$5M" and "1.5B", but not the seat "5B".
  std::string with_scale_spelled_out(const std::string& text) const {
    const bool is_amount =
        contains(text, ".") || (!tokens_.empty() && values::is_currency(tokens_.back().text));
    if (!is_amount || !is_one_of(text.back(), "MB") || !is_digit(text[text.size() - 2])) return text;
    return text.substr(0, text.size() - 1) + (text.back() == 'M' ? "million" : "billion");
  }

  void add_date(std::string_view text, std::string_view raw) {
    const size_t month = static_cast<size_t>(text[5] - '0') * 10 + static_cast<size_t>(text[6] - '0');
    emit(TokenKind::word, std::string(lexicon().month_names.at((month + 11) % 12)), raw).is_capitalised =
        true;
    emit(TokenKind::number, *plain_number(text.substr(8, 2)), raw);
    emit(TokenKind::number, *plain_number(text.substr(0, 4)), raw);
    if (text.size() >= 16) emit(TokenKind::time, *time_of_day(text.substr(11, 5)), raw);
  }

  void add_figure(const Figure& figure, std::string_view raw) {
    emit(figure.kind, figure.value, raw);
    if (!figure.suffix.empty()) add_word(figure.suffix, raw);
  }

  /// "5-7", "1/2" or "30-day". A date such as "3/4/2031" stays whole, since its order matters.
  bool add_range(std::string_view text, std::string_view raw) {
    std::vector<std::string_view> parts;
    for_each_run(
        text, [](char c) { return !is_one_of(c, "-/"); },
        [&](std::string_view part) { parts.push_back(part); });
    const auto is_plain = [](std::string_view part) { return has_only(part, is_lower) || figure_in(part); };
    if (parts.size() > (contains(text, "/") ? 2 : 3) || !figure_in(parts.front()) ||
        !std::ranges::all_of(parts, is_plain))
      return false;
    for (const std::string_view part : parts) {
      if (const auto figure = figure_in(part)) {
        add_figure(*figure, raw);
      } else {
        add_word(std::string(part), raw);
      }
    }
    return true;
  }

  void add_words(std::string_view raw) {
    const size_t dot = raw.rfind('.');
    const bool has_dot = dot != std::string_view::npos;
    if (has_dot && raw[1] == '.' && dot + 2 == raw.size()) {  // U.S.A, p.m
      add_word(replace_all(ascii_lower(raw), ".", ""), raw);
    } else if (contains(raw, "@") || contains(raw, "_") || (has_dot && is_lower(raw[dot + 1]))) {
      emit(TokenKind::id, case_folded(raw), raw);
    } else {
      for_each_run(
          raw, [](char c) { return is_letter(c) || is_wide(c); },
          [&](std::string_view word) {
            add_word(case_folded(word), word);
            tokens_.back().is_joined = word.size() < raw.size();
          });
    }
  }

  void add_word(std::string word, std::string_view raw) {
    if ((word == "am" || word == "pm") && add_half_of_day(word)) return;
    if (add_to_phrase(word, raw)) return;
    static const Regex numbered(R"(^\.? ?\d)");
    if (raw == "No" && !opens_sentence_ && numbered.found_in(valid_utf8(text_.substr(at_, 3))))
      word = "number";
    if (word == "cannot") {
      emit(TokenKind::word, "can", raw);
      word = "not";
    }
    if (lexicon().clause.contains(word) || lexicon().condition.contains(word)) ++clause_;
    size_t first_end = 0;
    next_code_point(raw, first_end);
    const std::string_view first = raw.substr(0, first_end);
    emit(TokenKind::word, std::move(word), raw).is_capitalised =
        has_any(raw, is_upper) || (is_wide(raw.front()) && case_folded(first) != first);
  }

  /// "sold out" is one word.
  bool add_to_phrase(const std::string& word, std::string_view raw) {
    if (tokens_.empty() || tokens_.back().clause != clause_) return false;
    Token& last = tokens_.back();
    std::string phrase = last.text + "_" + word;
    // "Is on its way" is no state of being on.
    const bool goes_on = last.text == "is" && peek(at_) == ' ';
    if (goes_on || !lexicon().outcomes.contains(phrase)) return false;
    last.text = std::move(phrase);
    last.raw = std::string_view(last.raw.data(), raw.data() + raw.size());
    return true;
  }

  bool add_half_of_day(std::string_view half) {
    if (tokens_.empty() ||
        (tokens_.back().kind != TokenKind::time && tokens_.back().kind != TokenKind::number))
      return false;
    Token& time = tokens_.back();
    const std::string hour = time.text.substr(0, time.text.find(':'));
    if (hour.size() > 2 || !has_only(hour, is_digit) || std::stoi(hour) > 12) return false;
    const std::string minutes = time.kind == TokenKind::time ? time.text.substr(hour.size()) : ":00";
    time.text = fmt::format("{}{}", std::stoi(hour) % 12 + (half == "pm" ? 12 : 0), minutes);
    time.kind = TokenKind::time;
    return true;
  }

  std::string_view text_;
  size_t at_ = 0;
  std::vector<Token> tokens_;
  size_t clause_ = 0;
  size_t sentence_ = 0;
  size_t line_start_ = 0;  ///< The first token of this line.
  size_t name_end_ = 0;
  bool opens_sentence_ = true;
  bool in_heading_ = false;
  bool in_parentheses_ = false;
};

}  // namespace

std::string stem_of(std::string_view word) {
  for (const std::string_view ending : {"ing", "ied", "ies", "ed", "es", "s", "e", "y"}) {
    if (word.size() < ending.size() + 3 || !word.ends_with(ending)) continue;
    word.remove_suffix(ending.size());
    break;
  }
  if (word.size() > 3 && is_lower(word.back()) && word.back() == word[word.size() - 2]) word.remove_suffix(1);
  size_t end = 0;
  for (size_t letters = 0; letters < stem_letters && end < word.size(); ++letters) next_code_point(word, end);
  return std::string(word.substr(0, end));
}

std::vector<Token> tokens_of(std::string_view text) { return Tokenizer(text).run(); }

}  // namespace trodden::compare

#include "trodden/support/regex.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/format.h>
#include <pcre2.h>

#include <array>
#include <chrono>

#include "trodden/support/error.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden {
namespace {

constexpr std::chrono::seconds match_time_limit{2};
constexpr size_t match_stack_bytes = size_t{64} << 20;

template <auto Free>
struct PcreDeleter {
  template <class T>
  void operator()(T* pointer) const {
    Free(pointer);
  }
};

std::string pcre_message(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

/// One or more matches under one deadline. PCRE2's own limit misses patterns that are merely
/// quadratic, so a callout watches the clock.
class Matcher {
 public:
  Matcher(const pcre2_code* code, const std::string& pattern) : code_(code), pattern_(pattern) {
    pcre2_set_callout(context_.get(), on_callout, this);
  }

  std::optional<Regex::Match> find(std::string_view text, size_t from) {
    const auto* subject = reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
    const int status = pcre2_match(code_, subject, text.size(), from, 0, data_.get(), context_.get());
    if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
    if (status == PCRE2_ERROR_JIT_STACKLIMIT && !stack_) {
      stack_.reset(pcre2_jit_stack_create(match_stack_bytes / 64, match_stack_bytes, nullptr));
      pcre2_jit_stack_assign(context_.get(), nullptr, stack_.get());
      if (stack_) return find(text, from);
    }
    if (status < 0) {
      const std::string cause = status == PCRE2_ERROR_CALLOUT ? "it took too long" : pcre_message(status);
      throw Error(
          fmt::format("cannot match the regular expression '{}': {}", abbreviated(pattern_, 80), cause),
          "Simplify it: nested or unanchored repeats are the usual cause.");
    }
    const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data_.get());
    return Regex::Match{bounds[0], bounds[1]};
  }

 private:
  static int on_callout(pcre2_callout_block* /*block*/, void* self) {
    auto& matcher = *static_cast<Matcher*>(self);
    if (++matcher.callouts_ % 512 != 0) return 0;
    const auto now = std::chrono::steady_clock::now();
    if (!matcher.deadline_) matcher.deadline_ = now + match_time_limit;
    return now > *matcher.deadline_ ? PCRE2_ERROR_CALLOUT : 0;
  }

  const pcre2_code* code_;
  const std::string& pattern_;
  std::unique_ptr<pcre2_match_data, PcreDeleter<pcre2_match_data_free>> data_{
      pcre2_match_data_create(1, nullptr)};
  std::unique_ptr<pcre2_match_context, PcreDeleter<pcre2_match_context_free>> context_{
      pcre2_match_context_create(nullptr)};
  std::unique_ptr<pcre2_jit_stack, PcreDeleter<pcre2_jit_stack_free>> stack_;
  size_t callouts_ = 0;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
};

}  // namespace

struct Regex::Compiled {
  std::string pattern;
  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code{nullptr, pcre2_code_free};
};

Regex::Regex(std::string pattern) {
  constexpr uint32_t options =
      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_AUTO_CALLOUT;
  int problem = 0;
  PCRE2_SIZE offset = 0;
  auto compiled = std::make_shared<Compiled>();
  compiled->code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.c_str()), pattern.size(), options,
                                     &problem, &offset, nullptr));
  if (!compiled->code) {
    throw Error(fmt::format("invalid regular expression '{}': {} at offset {}", abbreviated(pattern, 80),
                            pcre_message(problem), offset));
  }
  pcre2_jit_compile(compiled->code.get(), PCRE2_JIT_COMPLETE);
  compiled->pattern = std::move(pattern);
  compiled_ = std::move(compiled);
}

const std::string& Regex::pattern() const { return compiled_->pattern; }

std::optional<Regex::Match> Regex::find(std::string_view text, size_t from) const {
  return Matcher(compiled_->code.get(), pattern()).find(text, from);
}

std::vector<Regex::Match> Regex::find_all(std::string_view text) const {
  Matcher matcher(compiled_->code.get(), pattern());
  std::vector<Match> matches;
  for (size_t from = 0; from < text.size();) {
    const std::optional<Match> match = matcher.find(text, from);
    if (!match) break;
    from = match->end;
    if (match->begin < match->end) {
      matches.push_back(*match);
    } else {
      next_code_point(text, from);
    }
  }
  return matches;
}

std::string Regex::replace(std::string_view text,
                           const std::function<std::string(std::string_view)>& replacement) const {
  return replace_spans(text, find_all(text), replacement);
}

std::string Regex::replace(std::string_view text, std::string_view literal) const {
  return replace(text, [literal](std::string_view /*match*/) { return std::string(literal); });
}

}  // namespace trodden

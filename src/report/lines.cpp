#include "report/lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "trodden/report/escape.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::report {
namespace {

std::string_view ansi_code(Tone tone) {
  switch (tone) {
    case Tone::plain: return "";
    case Tone::quiet: return "2";
    case Tone::strong: return "1";
    case Tone::good: return "32";
    case Tone::warning: return "33";
    case Tone::bad: return "31";
    case Tone::removed: return "31;9";
    case Tone::added: return "32;4";
  }
  return "";
}

std::string plain_line(const Line& line) {
  std::string text;
  for (const Span& span : line) {
    if (span.tone == Tone::removed) {
      text += "[-" + span.text + "-]";
    } else if (span.tone == Tone::added) {
      text += "{+" + span.text + "+}";
    } else {
      text += span.text;
    }
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return log_text(printable(text));
}

/// Spans of one tone are escaped together, so that two harmless halves cannot join into a command.
std::string coloured_line(const Line& line) {
  std::string text;
  for (auto span = line.begin(); span != line.end();) {
    const Tone tone = span->tone;
    std::string stretch;
    for (; span != line.end() && span->tone == tone; ++span) stretch += span->text;
    stretch = log_text(printable(stretch));
    text += tone == Tone::plain ? stretch : fmt::format("\x1b[{}m{}\x1b[0m", ansi_code(tone), stretch);
  }
  return text;
}

}  // namespace

Tone tone_of(check::Verdict verdict) {
  switch (verdict) {
    case check::Verdict::pass: return Tone::good;
    case check::Verdict::drifted:
    case check::Verdict::new_case:
    case check::Verdict::missing:
    case check::Verdict::flaky: return Tone::warning;
    default: return Tone::bad;
  }
}

Tone tone_of(compare::Severity severity) {
  if (severity == compare::Severity::none) return Tone::quiet;
  return severity == compare::Severity::suspicious ? Tone::bad : Tone::warning;
}

void add_text(Lines& lines, const Span& prefix, std::string_view text, Tone tone, size_t limit) {
  const std::vector<std::string_view> all = split_lines(text);
  for (size_t i = 0; i < std::min(limit, all.size()); ++i) {
    lines.push_back({prefix, {replace_all(all[i], "\t", "    "), tone}});
  }
  if (all.size() > limit) {
    lines.push_back({prefix, {"… " + count_of(all.size() - limit, "more line"), Tone::quiet}});
  }
}

std::string padded(std::string_view text, size_t width) {
  return std::string(text) + std::string(width - std::min(width, display_width(printable(text))), ' ');
}

void cut_to(Line& line, size_t limit) {
  for (size_t i = 0; i < line.size(); ++i) {
    const size_t length = code_point_count(line[i].text);
    if (length > limit) {
      line[i] = limit > 1 ? Span{abbreviated(line[i].text, limit), line[i].tone} : Span{"…", Tone::quiet};
      line.resize(i + 1);
    }
    limit -= std::min(length, limit);
  }
}

void shorten(Lines& lines, size_t limit) {
  for (Line& line : lines) {
    for (Span& span : line) {
      if (span.text.size() > limit) span.text = abbreviated(span.text, limit);
    }
  }
}

std::string paint(const Lines& lines, bool colour) {
  std::string text;
  for (const Line& line : lines) text += (colour ? coloured_line(line) : plain_line(line)) + "\n";
  return text;
}

}  // namespace trodden::report

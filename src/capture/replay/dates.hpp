#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "trodden/trajectory/recording.hpp"

namespace trodden::capture {

/// When a run took place. An agent may write its dates in UTC or in local time, so both are kept.
struct RunTime {
  int64_t utc = 0;    ///< Seconds since 1970.
  int64_t local = 0;  ///< The same, as the clock on the wall read.

  static RunTime now();
  /// Nothing for a text that text() did not write.
  static std::optional<RunTime> from_text(const std::string& text);
  /// "2026-01-31T09:30:00+01:00".
  std::string text() const;
};

/// Decides whether a date moved only because the run did.
class DateMatcher {
 public:
  DateMatcher(const Recording& recording, RunTime now);

  /// Whether each of the two is as far from the day of its own run as the other.
  bool moved_with_run(std::string_view recorded, std::string_view actual) const;

 private:
  std::optional<RunTime> then_;
  std::set<std::string, std::less<>> clock_;
  RunTime now_;
};

}  // namespace trodden::capture

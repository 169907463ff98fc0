#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runner/log_tail.hpp"
#include "runner/process.hpp"
#include "runner/run_context.hpp"
#include "runner/workspace.hpp"
#include "trodden/capture/traces.hpp"
#include "trodden/runner/runner.hpp"
#include "trodden/trajectory/builder.hpp"
#include "trodden/trajectory/events.hpp"

namespace trodden::runner {

/// An outcome, and what is needed to tell whether capture worked.
struct FinishedRun {
  Outcome outcome;
  bool captured = false;        ///< Something of it came through the gateway.
  bool reported_steps = false;  ///< The agent told of steps itself.
};

/// Collects all that one run of one case does. A damaged event fails the case, and is never thrown.
class CaseRun {
 public:
  /// `workspace`, if any, must outlive it.
  CaseRun(const RunContext& context, std::shared_ptr<const project::Suite> suite, CaseKey key,
          const Workspace* workspace = nullptr);

  const CaseKey& key() const { return outcome_.key; }
  /// Takes the input, tags and framework of a `start` event, where they are not known yet.
  void describe(const Json& start);
  void describe(const project::Case& tested);
  /// Since 1970. Without these, its times are those of construction and stop_clock().
  void started_at(int64_t time_ms) { started_ms_ = time_ms; }
  void stop_clock(std::optional<int64_t> time_ms = {}, std::optional<int64_t> latency_ms = {});
  void note_end() { outcome_.has_end = true; }
  void forget_latency() { latency_ms_.reset(); }
  int64_t started_ms() const { return started_ms_; }
  int64_t ended_ms() const { return ended_ms_; }

  /// Any event but `start` and `end`. `where` goes before the message if it is damaged.
  void add_event(Json event, size_t bytes, const Location& where = {});
  /// Keeps an event of the events file back, since those on stdout come first.
  void hold_event(Json event, size_t bytes);
  void release_events();
  void add_spans(std::vector<capture::Span> spans, size_t bytes);
  /// Standard output that is no event, and so may be the answer.
  void add_output(std::string_view text);
  void add_log(std::string_view text) { log_.append(text); }
  std::shared_ptr<capture::Traffic> traffic_for_request();

  /// The protocol was broken, so what else comes is ignored. Only the first such cause is kept.
  void abandon(const std::string& cause);
  /// How the process ended, which leads the error.
  void fail(const std::string& cause);
  bool abandoned() const { return damage_.has_value(); }
  bool past_limit() const { return past_limit_; }
  bool has_events() const { return has_events_ || captured_; }
  bool has_root_span() const { return has_root_span_; }
  const LogTail& log() const { return log_; }
  void replace_log(const LogTail& log) { log_ = log; }

  FinishedRun finish() &&;

 private:
  const std::shared_ptr<capture::Traffic>& traffic();
  bool admit(std::optional<EventType> type, size_t bytes);
  void build(Json event, const Location& where);
  void take_observed_events();
  void collect_captured();
  std::optional<std::string> answer_on_stdout();
  std::string emptiness() const;

  const RunContext& context_;
  std::shared_ptr<const project::Suite> suite_;
  const Workspace* workspace_;
  std::shared_ptr<const Redactor> redactor_;
  TrajectoryBuilder builder_;
  Outcome outcome_;

  std::vector<Json> held_;
  std::vector<capture::Span> spans_;
  std::shared_ptr<capture::Traffic> traffic_;
  std::string output_;
  size_t output_bytes_ = 0;
  LogTail log_;
  size_t event_bytes_ = 0;
  size_t reported_steps_ = 0;
  bool has_events_ = false;
  bool captured_ = false;
  bool has_root_span_ = false;
  bool past_limit_ = false;
  std::optional<std::string> damage_;
  std::optional<std::string> failure_;

  int64_t started_ms_ = now_ms();
  int64_t ended_ms_ = 0;
  Clock::time_point started_ = Clock::now();
  std::optional<int64_t> latency_ms_;
};

/// The error for an agent with capture on, of which nothing came through.
std::string nothing_captured(const project::Agent& agent);

}  // namespace trodden::runner

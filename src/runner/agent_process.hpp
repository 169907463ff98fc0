#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "runner/process.hpp"
#include "runner/run_context.hpp"
#include "runner/scratch_file.hpp"
#include "trodden/capture/spans.hpp"
#include "trodden/trajectory/events.hpp"

namespace trodden::runner {

/// Where all that an agent process says and does goes. It is called by one thread at a time.
class Recipient {
 public:
  virtual ~Recipient() = default;
  virtual void on_event(Json event, size_t bytes, EventReader::Source source) = 0;
  virtual void on_output(std::string_view text) = 0;
  virtual void on_log(std::string_view text) = 0;
  virtual void on_damage(const Error& error) = 0;
  virtual void on_spans(std::vector<capture::Span> spans, size_t bytes) = 0;
  /// Throws Error where a model request belongs to no one case.
  virtual std::shared_ptr<capture::Traffic> traffic_for(std::string_view scope) = 0;
  /// All that was written before `time_ms` has been delivered.
  virtual void on_caught_up(int64_t /*time_ms*/) {}
};

/// A running agent: its pipes, its events file and its way into the gateway.
class AgentProcess : private capture::Listener {
 public:
  /// `recipient` must outlive it. It starts nothing until start().
  AgentProcess(RunContext& context, const project::Agent& agent, Program program, Recipient& recipient);

  /// Throws Error where the program cannot be started.
  void start();
  bool started() const { return process_.has_value(); }
  Process& process() { return *process_; }

  /// Waits a moment, and delivers what came. Once the agent has finished, it stops it and returns false.
  bool advance();
  /// Delivers all that has been written, at a point where no event may be half written.
  void catch_up();
  /// Kills what is left of it, and delivers the rest. The recipient is called no more.
  void stop();

  /// The recipient is also called from the gateway's threads, so look at it only in here.
  template <class Action>
  auto exclusively(Action action) {
    const std::lock_guard lock(mutex_);
    return action();
  }

 private:
  std::shared_ptr<capture::Traffic> current_traffic(std::string_view scope) override;
  void receive_spans(std::string_view content_type, std::string_view body) override;

  EventReader::Handlers handlers_for(EventReader::Source source);
  /// Returns whether the events file was read to its end.
  bool deliver(int64_t most_file_bytes);

  Program program_;
  Recipient& recipient_;
  std::mutex mutex_;
  ScratchFile events_file_;
  int64_t file_offset_ = 0;
  bool file_lost_ = false;
  bool behind_ = false;
  EventReader output_reader_;
  EventReader file_reader_;
  std::optional<Process> process_;
  std::unique_ptr<capture::Channel> channel_;  ///< Last, so that it is closed first.
};

}  // namespace trodden::runner

#pragma once

#include <memory>
#include <optional>

#include "runner/agent_process.hpp"
#include "runner/case_run.hpp"
#include "runner/scratch_file.hpp"

namespace trodden::runner {

/// Runs declared cases one after another: in a process each, or in a worker that it keeps between them.
class Slot : private Recipient {
 public:
  explicit Slot(RunContext& context) : context_(context) {}
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;
  ~Slot() override = default;

  /// `program` is that of the job's agent. Absent where the run was stopped.
  std::optional<FinishedRun> run(const Job& job, const Program& program);
  /// Lets a worker go unless it can serve `next`, which may be null. What it still does then fails `last`.
  void prepare_for(const Job* next, Outcome& last);

 private:
  enum class Ending { ended, exited, abandoned, timed_out, stopped };

  void on_event(Json event, size_t bytes, EventReader::Source source) override;
  void on_output(std::string_view text) override;
  void on_log(std::string_view text) override;
  void on_damage(const Error& error) override;
  void on_spans(std::vector<capture::Span> spans, size_t bytes) override;
  std::shared_ptr<capture::Traffic> traffic_for(std::string_view scope) override;

  Ending ask(const Job& job, const Program& program, CaseRun& run, const Workspace* workspace);
  void start_agent(const Job& job, Program program, const Workspace* workspace);
  Ending send_and_wait(const Job& job, CaseRun& run);
  Ending wait_for_ending(CaseRun& run, double timeout_seconds);
  void wait_for_spans(const CaseRun& run);
  void conclude(Ending ending, const project::Case& tested, CaseRun& run);
  /// Closes a worker's input, and gives it a moment to exit.
  void retire_worker();
  void explain(Ending ending, const project::Agent& agent, CaseRun& run);

  RunContext& context_;
  CaseRun* current_ = nullptr;
  bool is_worker_ = false;
  bool has_ended_ = false;
  bool is_retiring_ = false;
  bool came_late_ = false;  ///< Something came between two cases.
  const project::Suite* worker_suite_ = nullptr;
  std::optional<std::string> worker_model_;
  std::optional<ScratchFile> request_file_;
  std::unique_ptr<AgentProcess> agent_;
};

}  // namespace trodden::runner

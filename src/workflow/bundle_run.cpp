#include "workflow/bundle_run.hpp"

#include <chrono>
#include <mutex>

#include "trodden/project/bundle.hpp"
#include "trodden/providers/chat.hpp"
#include "trodden/support/environment.hpp"
#include "trodden/trajectory/builder.hpp"

namespace trodden::workflow {
namespace {

void ask_bundle_model(const runner::Job& job, TrajectoryBuilder& builder) {
  const project::Bundle& bundle = *job.tested->suite->bundle;
  project::ModelSettings model = bundle.model;
  if (job.request.model) model.model = *job.request.model;
  const std::string prompt = bundle.prompt.render(job.tested->input);
  const std::chrono::milliseconds timeout(static_cast<int64_t>(bundle.timeout_seconds * 1000));

  const providers::ChatReply reply = providers::chat(model, "", prompt, {timeout, bundle.retries});
  Json call = to_json(reply.usage);
  call["type"] = "llm_call";
  call["model"] = reply.model.empty() ? model.model : reply.model;
  call["input"] = prompt;
  builder.add(std::move(call));
  builder.add({{"type", "output"}, {"value", reply.text}});
}

}  // namespace

runner::Outcome run_bundle_case(const runner::Job& job, const Redactor& redactor) {
  const project::Case& tested = *job.tested;
  runner::Outcome outcome{tested.key, tested.input, tested.tags};
  redactor.redact_within(outcome.input);
  std::unique_lock turn(tested.suite->bundle->turn, std::defer_lock);
  if (!tested.suite->bundle->parallel) turn.lock();

  TrajectoryBuilder builder(redactor);
  const int64_t started = now_ms();
  try {
    ask_bundle_model(job, builder);
  } catch (const Error& error) {
    outcome.error = redactor.redact(error.full_text());
  }
  outcome.trajectory = std::move(builder).finish();
  outcome.trajectory.started_ms = started;
  outcome.trajectory.ended_ms = now_ms();
  outcome.trajectory.usage.latency_ms = outcome.trajectory.ended_ms - started;
  return outcome;
}

}  // namespace trodden::workflow

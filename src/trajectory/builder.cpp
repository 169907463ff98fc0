#include "trodden/trajectory/builder.hpp"

#include <fmt/format.h>

#include <array>
#include <deque>
#include <utility>

#include "trajectory/event_fields.hpp"
#include "trajectory/sightings.hpp"
#include "trajectory/source_log.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden {
namespace {

Json last_assistant_text(const std::vector<Step>& steps) {
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (step->kind == StepKind::message && step->name == "assistant" && !trim(as_text(step->args)).empty()) {
      return step->args;
    }
  }
  return nullptr;
}

}  // namespace

struct TrajectoryBuilder::State {
  const Redactor& redactor;
  std::deque<Sighting> sightings;
  std::array<SourceLog, 3> sources;
  std::optional<std::string> error;
  std::map<std::string, OfferedTool> offered_tools;
  bool has_new_output = false;
  bool has_reply = false;

  SourceLog& log_of(EventSource source) { return sources.at(static_cast<size_t>(source)); }

  /// An output that the user goes on to answer was the reply of its turn.
  void note_message(const Step& message) {
    const std::optional<Json>& output = log_of(EventSource::reported).answer;
    if (message.name == "user" && std::exchange(has_new_output, false) && !has_reply && output) {
      sightings.push_back({{.kind = StepKind::message, .name = "assistant", .args = as_text(*output)},
                           EventSource::reported});
    }
    has_reply = message.name == "assistant";
  }

  void add_step(EventFields& fields, EventSource source) {
    SourceLog& log = log_of(source);
    if (++log.steps > max_case_steps) throw too_many_steps();
    Step step = fields.take_step();
    for (const Json& tool : fields.take("tools").value_or(Json())) {
      if (!member(tool, "name").is_string()) continue;
      offered_tools[string_member(tool, "name")] = {string_member(tool, "server"), member(tool, "defaults")};
    }
    if (source == EventSource::reported && step.kind == StepKind::message) note_message(step);
    Sighting& sighting = sightings.emplace_back(Sighting{std::move(step), source});
    if (sighting.step.kind != StepKind::tool_call) return;
    sighting.id = fields.link("id");
    if (const std::string batch = fields.link("batch"); !batch.empty()) {
      sighting.batch = fmt::format("{} {}", static_cast<int>(source), batch);
    }
    if (!sighting.id.empty()) log.by_id.add(sighting.id, sighting);
    log.by_name.add(sighting.step.name, sighting);
  }

  void add_result(EventFields& fields, EventSource source) {
    const std::string id = fields.link("id");
    const std::string name = redactor.redact(fields.link("name"));
    Sighting* call = log_of(source).call_for(id, name);
    if (source != EventSource::reported) {
      // A request may carry the results of calls from before this case began.
      if (call != nullptr && !call->step.result && !call->step.error) fields.take_ending(call->step);
      return;
    }
    if (call == nullptr) call = log_of(EventSource::observed).call_for(id, name);
    if (call != nullptr) return fields.take_ending(call->step);
    if (id.empty() && name.empty()) throw fields.mistake("it has neither 'id' nor 'name'");
    throw fields.mistake(fmt::format("no tool_call before it is '{}'",
                                     abbreviated(id.empty() ? name : redactor.redact(id), 60)),
                         "Send the tool_call first, with the same id or name.");
  }
};

TrajectoryBuilder::TrajectoryBuilder(const Redactor& redactor) : state_(new State{redactor}) {}
TrajectoryBuilder::TrajectoryBuilder(TrajectoryBuilder&& other) noexcept = default;
TrajectoryBuilder::~TrajectoryBuilder() = default;

void TrajectoryBuilder::add(Json event, EventSource source) {
  EventFields fields(std::move(event), state_->redactor);
  switch (fields.type()) {
    case EventType::tool_result: state_->add_result(fields, source); break;
    case EventType::output:
      state_->log_of(source).answer.emplace(fields.take_required("value"));
      state_->has_new_output = state_->has_new_output || source == EventSource::reported;
      break;
    case EventType::error:
      if (!state_->error) state_->error = as_text(fields.take_required("message"));
      break;
    default: state_->add_step(fields, source);
  }
}

const std::optional<std::string>& TrajectoryBuilder::error() const { return state_->error; }

bool TrajectoryBuilder::has_output() const {
  return state_->log_of(EventSource::reported).answer.has_value();
}

Trajectory TrajectoryBuilder::finish() && {
  const std::unique_ptr<State> state = std::move(state_);
  Trajectory trajectory;
  trajectory.steps = steps_of(std::move(state->sightings));
  for (const Step& step : trajectory.steps) {
    if (step.kind == StepKind::llm_call) trajectory.usage += step.usage;
  }
  trajectory.usage.latency_ms.reset();
  trajectory.offered_tools = std::move(state->offered_tools);
  for (SourceLog& log : state->sources) {
    if (!log.answer) continue;
    trajectory.answer = std::move(*log.answer);
    return trajectory;
  }
  trajectory.answer = last_assistant_text(trajectory.steps);
  return trajectory;
}

}  // namespace trodden

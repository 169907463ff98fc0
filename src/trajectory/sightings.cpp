#include "trajectory/sightings.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <unordered_map>

#include "trodden/support/text.hpp"

namespace trodden {
namespace {

/// The evidence that two sightings are one step, strongest first.
enum class Likeness { same_id, same_content, same_name };

/// A framework hands off to "Billing Agent" through a tool called transfer_to_billing_agent.
std::string folded_agent_name(const std::string& name) {
  std::string folded = ascii_lower(name);
  std::erase_if(folded, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  return folded;
}

/// Empty where the sighting cannot be matched on this evidence.
std::string likeness_key(const Sighting& sighting, Likeness likeness) {
  const Step& step = sighting.step;
  const std::string kind = std::string(name_of(step.kind)) + '\n';
  switch (likeness) {
    case Likeness::same_id: return sighting.id.empty() ? "" : kind + step.name + '\n' + sighting.id;
    case Likeness::same_content:
      return kind + step.name + '\n' + (step.kind == StepKind::llm_call ? "" : to_text(step.args));
    case Likeness::same_name:
      // The code between a model and its tool fills in defaults and converts types.
      if (step.kind == StepKind::tool_call) return kind + step.name;
      if (step.kind == StepKind::handoff) return kind + folded_agent_name(step.name);
      return step.kind == StepKind::llm_call ? kind : "";
  }
  return "";
}

template <class T>
void fill_in(std::optional<T>& known, std::optional<T>& other) {
  if (!known) known = std::move(other);
}

void complete_from(Step& step, Step& twin) {
  if (step.name.empty()) step.name = std::move(twin.name);
  if (step.agent.empty()) step.agent = std::move(twin.agent);
  if (step.server.empty()) step.server = std::move(twin.server);
  if (step.finish_reason.empty()) step.finish_reason = std::move(twin.finish_reason);
  if (step.args.empty()) step.args = std::move(twin.args);
  if (!step.result && !step.error) {
    step.result = std::move(twin.result);
    step.error = std::move(twin.error);
  }
  fill_in(step.effect, twin.effect);
  // Except for tokens, where the provider's own count is the complete one.
  if (twin.usage.total_tokens) std::swap(step.usage, twin.usage);
  fill_in(step.usage.input_tokens, twin.usage.input_tokens);
  fill_in(step.usage.output_tokens, twin.usage.output_tokens);
  fill_in(step.usage.total_tokens, twin.usage.total_tokens);
  fill_in(step.usage.cached_tokens, twin.usage.cached_tokens);
  fill_in(step.usage.cost_usd, twin.usage.cost_usd);
  fill_in(step.usage.latency_ms, twin.usage.latency_ms);
}

/// Leaves one sighting of the two. `nearer` was nearer to the agent's code, so what it says wins.
void merge_twins(Sighting& nearer, Sighting& twin, bool nearer_came_later) {
  complete_from(nearer.step, twin.step);
  if (nearer.id.empty()) nearer.id = twin.id;
  if (!twin.batch.empty()) nearer.batch = twin.batch;
  // A call stands where it ran, after any check that the code made first; a batch stays together.
  const bool stays = nearer.source == EventSource::reported && nearer.step.kind == StepKind::tool_call &&
                     nearer_came_later && twin.batch.empty();
  if (!stays) std::swap(nearer, twin);
  (stays ? twin : nearer).merged_away = true;
}

/// Merges each sighting of `nearer` into one from a source that is further from the agent's code.
void merge_source(std::deque<Sighting>& sightings, EventSource nearer) {
  std::vector<size_t> ours;
  std::vector<size_t> theirs;
  for (size_t i = 0; i < sightings.size(); ++i) {
    if (sightings[i].merged_away) continue;
    if (sightings[i].source == nearer) {
      ours.push_back(i);
    } else if (sightings[i].source != EventSource::reported) {
      theirs.push_back(i);
    }
  }
  if (ours.empty() || theirs.empty()) return;

  std::vector<bool> matched(sightings.size());
  for (const Likeness likeness : {Likeness::same_id, Likeness::same_content, Likeness::same_name}) {
    std::unordered_map<std::string, std::vector<size_t>> candidates;  // The earliest comes last.
    for (auto twin = theirs.rbegin(); twin != theirs.rend(); ++twin) {
      if (!matched[*twin]) candidates[likeness_key(sightings[*twin], likeness)].push_back(*twin);
    }
    candidates.erase("");
    for (const size_t own : ours) {
      if (matched[own]) continue;
      const auto found = candidates.find(likeness_key(sightings[own], likeness));
      if (found == candidates.end() || found->second.empty()) continue;
      const size_t twin = found->second.back();
      found->second.pop_back();
      matched[own] = matched[twin] = true;
      merge_twins(sightings[own], sightings[twin], own > twin);
    }
  }
}

/// Where the agent reports what its user said, anything else that it tells the model is its own.
void mark_prompts(std::deque<Sighting>& sightings) {
  const auto is_request = [](const Sighting& sighting) {
    return !sighting.merged_away && sighting.step.kind == StepKind::message && sighting.step.name == "user";
  };
  const auto is_reported = [&](const Sighting& sighting) {
    return sighting.source == EventSource::reported && is_request(sighting) && !sighting.step.is_prompt;
  };
  if (std::none_of(sightings.begin(), sightings.end(), is_reported)) return;
  for (Sighting& sighting : sightings) {
    if (is_request(sighting) && sighting.source != EventSource::reported) sighting.step.is_prompt = true;
  }
}

}  // namespace

std::vector<Step> steps_of(std::deque<Sighting> sightings) {
  merge_source(sightings, EventSource::traced);
  merge_source(sightings, EventSource::reported);
  mark_prompts(sightings);

  struct Batch {
    int size = 0;
    int number = 0;
  };
  std::map<std::string, Batch> batches;
  for (const Sighting& sighting : sightings) {
    if (!sighting.merged_away && !sighting.batch.empty()) ++batches[sighting.batch].size;
  }
  std::vector<Step> steps;
  steps.reserve(sightings.size());
  for (int numbered = 0; !sightings.empty(); sightings.pop_front()) {
    Sighting& sighting = sightings.front();
    if (sighting.merged_away) continue;
    if (const auto batch = batches.find(sighting.batch); batch != batches.end() && batch->second.size > 1) {
      if (batch->second.number == 0) batch->second.number = ++numbered;
      sighting.step.batch = batch->second.number;
    }
    steps.push_back(std::move(sighting.step));
  }
  return steps;
}

}  // namespace trodden

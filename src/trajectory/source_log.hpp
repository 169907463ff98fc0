#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "trajectory/sightings.hpp"

namespace trodden {

/// The calls that a `tool_result` may answer, by id or by name.
class OpenCalls {
 public:
  void add(const std::string& key, Sighting& call) { calls_[key].waiting.push_back(&call); }

  /// The earliest with no result yet, or null.
  Sighting* next(const std::string& key) {
    const auto found = calls_.find(key);
    if (found == calls_.end()) return nullptr;
    auto& [waiting, answered] = found->second;
    while (answered < waiting.size() && (waiting[answered]->step.result || waiting[answered]->step.error)) {
      ++answered;
    }
    return answered < waiting.size() ? waiting[answered] : nullptr;
  }

  Sighting* latest(const std::string& key) const {
    const auto found = calls_.find(key);
    return found == calls_.end() ? nullptr : found->second.waiting.back();
  }

 private:
  struct Queue {
    std::vector<Sighting*> waiting;
    size_t answered = 0;
  };
  std::unordered_map<std::string, Queue> calls_;
};

/// What one source has said so far.
struct SourceLog {
  OpenCalls by_id;
  OpenCalls by_name;
  size_t steps = 0;
  std::optional<Json> answer;

  Sighting* call_for(const std::string& id, const std::string& name) {
    for (Sighting* call : {by_id.next(id), by_id.latest(id)}) {
      if (call != nullptr) return call;
    }
    Sighting* call = by_name.next(name);
    return call != nullptr ? call : by_name.latest(name);
  }
};

}  // namespace trodden

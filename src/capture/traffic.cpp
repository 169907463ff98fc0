#include "trodden/capture/traffic.hpp"

#include "capture/call_log.hpp"

namespace trodden::capture {

Traffic::Traffic(CaseKey key, const Options& options, const project::Rules& rules, const Redactor& redactor)
    : options_(options), log_(std::make_unique<CallLog>(std::move(key), options, rules, redactor)) {}

Traffic::~Traffic() = default;

void Traffic::add_exchange(const Json& event) {
  const CallLog::Spend spend = log_->add_reported(event);
  if (spend && options_.on_spend) options_.on_spend(spend->model, spend->usage);
}

std::vector<Json> Traffic::take_events() { return log_->take_events(); }

TrafficSummary Traffic::finish() { return log_->finish(); }

void check_recording(const Recording& recording) { const RecordedExchanges checked(recording); }

}  // namespace trodden::capture

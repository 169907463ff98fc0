#include "trodden/capture/traffic.hpp"

#include "capture/ledger.hpp"

namespace trodden::capture {

Traffic::Traffic(CaseKey key, const Settings& settings, const project::Rules& rules, const Redactor& redactor)
    : settings_(settings), ledger_(std::make_unique<Ledger>(std::move(key), settings, rules, redactor)) {}

Traffic::~Traffic() = default;

void Traffic::add_exchange(const Json& event) {
  const Ledger::Spend spend = ledger_->add_reported(event);
  if (spend && settings_.on_spend) settings_.on_spend(spend->model, spend->usage);
}

std::vector<Json> Traffic::take_events() { return ledger_->take_events(); }

TrafficSummary Traffic::finish() { return ledger_->finish(); }

}  // namespace trodden::capture

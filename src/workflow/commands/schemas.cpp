#include "trodden/workflow/commands/schemas.hpp"

namespace trodden::workflow {
namespace {

constexpr std::string_view events_schema =
#include "workflow/assets/events.schema.json.inc"
    ;
constexpr std::string_view report_schema =
#include "workflow/assets/report.schema.json.inc"
    ;

}  // namespace

std::string_view schema_of(std::string_view name) {
  if (name == "events") return events_schema;
  return name == "report" ? report_schema : project::config_schema();
}

}  // namespace trodden::workflow

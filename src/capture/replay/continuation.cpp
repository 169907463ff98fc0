#include "capture/replay/continuation.hpp"

#include <map>
#include "trodden/providers/formats/openai_responses.hpp"

namespace trodden::capture {
namespace {

bool is_stored_reply(const Exchange& exchange) {
  return exchange.request.format == &providers::openai_responses_format && exchange.is_reply();
}

/// The input of a request, with replayed items spelled out.
class InputWriter {
 public:
  explicit InputWriter(const std::deque<Exchange>& replayed) {
    for (const Exchange& exchange : replayed) {
      if (!is_stored_reply(exchange)) continue;
      for (const Json& item : member(exchange.response, "output")) items_[string_member(item, "id")] = &item;
    }
    items_.erase("");
  }

  void add(const ModelRequest& request) {
    for (const Json* item : request.messages) add(*item);
  }

  void add(const Json& item) {
    if (item.is_string()) return input.push_back({{"role", "user"}, {"content", item}});
    const auto found = items_.find(string_member(item, "id"));
    if (found == items_.end()) return input.push_back(item);
    names_replayed = true;
    Json whole = item.size() == 1 || member(item, "type") == "item_reference" ? *found->second : item;
    const std::string type = string_member(whole, "type");
    // Without its encrypted content, reasoning is a reference that the provider could not resolve.
    if (type == "reasoning" && member(whole, "encrypted_content").is_null()) return;
    if (whole.contains("role") || whole.contains("call_id")) whole.erase("id");
    input.push_back(std::move(whole));
  }

  Json input = Json::array();
  bool names_replayed = false;

 private:
  std::map<std::string, const Json*> items_;
};

}  // namespace

Json members_to_stand_alone(const ModelRequest& request, const std::deque<Exchange>& replayed) {
  Json members = Json::object();
  if (request.format != &providers::openai_responses_format || replayed.empty()) return members;
  std::deque<const Exchange*> chain;
  std::string previous = request.text_field("previous_response_id");
  for (auto earlier = replayed.rbegin(); earlier != replayed.rend() && !previous.empty(); ++earlier) {
    if (!is_stored_reply(*earlier) || string_member(earlier->response, "id") != previous) continue;
    chain.push_front(&*earlier);
    previous = earlier->request.text_field("previous_response_id");
  }
  InputWriter writer(replayed);
  for (const Exchange* earlier : chain) {
    writer.add(earlier->request);
    for (const Json& item : member(earlier->response, "output")) writer.add(item);
  }
  writer.add(request);
  if (!chain.empty()) members["previous_response_id"] = previous.empty() ? Json() : Json(previous);
  if (!chain.empty() || writer.names_replayed) members["input"] = std::move(writer.input);
  return members;
}

}  // namespace trodden::capture

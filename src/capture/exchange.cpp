#include "capture/exchange.hpp"

#include <algorithm>
#include <array>

#include "trodden/support/unicode.hpp"

namespace trodden::capture {
namespace {

bool reaches_model(std::string_view key) {
  static constexpr auto bookkeeping =
      std::to_array<std::string_view>({"labels", "metadata", "prompt_cache_key", "requestMetadata",
                                       "safety_identifier", "stream", "stream_options", "user"});
  return std::find(bookkeeping.begin(), bookkeeping.end(), key) == bookkeeping.end();
}

}  // namespace

std::string ModelRequest::text_field(const std::string& key) const {
  const auto found = fields.find(key);
  return found == fields.end() ? "" : as_text(*found->second);
}

providers::Parts ModelRequest::parts() const {
  providers::Parts all;
  for (const Json* message : messages) format->read_message(*message, all);
  return all;
}

ModelRequest pooled_request(const providers::WireFormat* format, std::string endpoint, Json body,
                            JsonPool& pool) {
  ModelRequest request{format, std::move(endpoint)};
  for (auto& [key, value] : body.get_ref<Json::object_t&>()) {
    if (format != nullptr && (value.is_null() || !reaches_model(key))) continue;
    if (format == nullptr || key != format->conversation_key) {
      request.fields[key] = pool.keep(std::move(value));
    } else if (value.is_array()) {
      if (format->join_chunks != nullptr) format->join_chunks(value);
      for (Json& message : value) request.messages.push_back(pool.keep(std::move(message)));
    } else {
      request.messages.push_back(pool.keep(std::move(value)));
    }
  }
  return request;
}

providers::ModelTurn Exchange::turn() const {
  providers::ModelTurn read;
  if (is_reply() && !response.is_null()) read = providers::read_turn(*request.format, response);
  if (read.model.empty()) read.model = request.text_field("model");
  return read;
}

Json stored_body(const std::string& content_type, std::string_view body) {
  Json stored = {{"content_type", content_type}};
  if (std::optional<Json> value = try_parse_json(body)) {
    stored["json"] = std::move(*value);
  } else if (is_valid_utf8(body)) {
    stored["text"] = body;
  } else {
    stored["base64"] = net::base64_encoded(body);
  }
  return stored;
}

net::Response response_from_stored(int status, const Json& stored) {
  net::Response response{status, {{"Content-Type", string_member(stored, "content_type")}}};
  response.body = stored.contains("json")
                      ? to_text(member(stored, "json"))
                      : string_member(stored, "text") + net::base64_decoded(string_member(stored, "base64"));
  return response;
}

}  // namespace trodden::capture

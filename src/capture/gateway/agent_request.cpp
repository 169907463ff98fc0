#include "capture/gateway/agent_request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "capture/credentials.hpp"
#include "trodden/providers/formats/anthropic.hpp"
#include "trodden/providers/formats/bedrock.hpp"
#include "trodden/providers/formats/gemini.hpp"
#include "trodden/providers/formats/openai_chat.hpp"
#include "trodden/providers/formats/openai_responses.hpp"
#include "trodden/support/digest.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::capture {
namespace {

/// Where the JSON string that opens at `at` closes.
size_t closing_quote(std::string_view text, size_t at) {
  while (text[++at] != '"') {
    if (text[at] == '\\') ++at;
  }
  return at;
}

/// The text of a valid object that is not empty, with one member set.
std::string with_member(std::string_view object, std::string_view key, const Json& value) {
  const std::string quoted_key = to_text(key);
  size_t start = object.npos;
  int depth = 0;
  for (size_t at = 0; at < object.size(); ++at) {
    const char c = object[at];
    if (depth == 1 && start != object.npos && (c == ',' || c == '}')) {
      return fmt::format("{}{}{}", object.substr(0, start), to_text(value), object.substr(at));
    }
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (c != '"') continue;
    const bool is_wanted = depth == 1 && object.substr(at).starts_with(quoted_key);
    at = closing_quote(object, at);
    const size_t next = object.find_first_not_of(" \t\r\n", at + 1);
    if (is_wanted && object[next] == ':') start = next + 1;
  }
  return fmt::format("{},{}:{}}}", object.substr(0, object.rfind('}')), quoted_key, to_text(value));
}

const providers::WireFormat* chat_format_at(std::string_view provider, std::string_view path,
                                            const Json& body) {
  if (path.ends_with("/chat/completions")) return &providers::openai_chat_format;
  if (path.ends_with("/responses")) return &providers::openai_responses_format;
  if (path.ends_with(":generateContent") || path.ends_with(":streamGenerateContent"))
    return &providers::gemini_format;
  if (path.ends_with("/converse") || path.ends_with("/converse-stream")) return &providers::bedrock_format;
  const bool is_hosted = body.contains("anthropic_version") &&
                         (path.ends_with("awPredict") || path.ends_with("/invoke")) &&
                         !contains(path, "count-tokens");
  return is_hosted || (provider == "anthropic" && path.ends_with("/messages")) ? &providers::anthropic_format
                                                                               : nullptr;
}

/// The part of the path that names the model, as Azure, Google and Bedrock have it; or an empty one.
std::string_view model_in_path(std::string_view path) {
  for (const std::string_view marker : {"/deployments/", "/model/", "/models/"}) {
    const size_t at = path.find(marker);
    if (at == path.npos) continue;
    const std::string_view rest = path.substr(at + marker.size());
    return rest.substr(0, marker == "/models/" ? rest.rfind(':') : rest.find('/'));
  }
  return {};
}

void apply_model_rewrite(AgentRequest& call, const std::optional<ModelRewrite>& rewrite) {
  std::string& url = call.http.url;
  const std::string_view in_path = model_in_path(std::string_view(url).substr(0, url.find('?')));
  std::string model = in_path.empty() ? string_member(call.body, "model") : percent_decoded(in_path);
  const bool is_chat = call.format != nullptr;
  const bool named_in_body = member(call.body, "model").is_string();
  if (rewrite && (rewrite->from.empty() ? is_chat : rewrite->from == model)) {
    model = rewrite->to;
    if (named_in_body || (is_chat && in_path.empty())) {
      call.http.body = with_member(call.http.body, "model", model);
    }
    if (!in_path.empty()) {
      url.replace(static_cast<size_t>(in_path.data() - url.data()), in_path.size(),
                  net::percent_encoded(model));
    }
  }
  if (!model.empty() && (is_chat || named_in_body)) call.body["model"] = model;
}

/// Moves a key in the query to the credentials.
std::string url_without_key(std::string_view url, std::vector<std::string>& credentials) {
  const size_t query = url.find('?');
  std::string kept(url.substr(0, query));
  if (query == url.npos) return kept;
  for (const std::string_view parameter : split(url.substr(query + 1), '&')) {
    const std::string name = ascii_lower(parameter.substr(0, parameter.find('=')));
    if (name.ends_with("key") || name == "access_token") {
      credentials.push_back(percent_decoded(parameter.substr(parameter.find('=') + 1)));
    } else {
      kept.append(contains(kept, "?") ? "&" : "?").append(parameter);
    }
  }
  return kept;
}

/// A body that is no JSON object, as one. The multipart boundary is random, so the digest leaves it out.
Json described_body(const net::Request& request) {
  if (request.body.empty()) return Json::object();
  constexpr std::string_view marker = "boundary=";
  const std::string type = net::header_value(request.headers, "content-type");
  const size_t at = type.find(marker);
  if (at == type.npos && is_valid_utf8(request.body)) return {{"text", request.body}};
  const std::string boundary = at == type.npos ? "" : replace_all(type.substr(at + marker.size()), "\"", "");
  return {{"sha256", digest(boundary.empty() ? request.body : replace_all(request.body, boundary, ""))}};
}

}  // namespace

AgentRequest parse_agent_request(const std::string& provider, net::Request request,
                                 const std::optional<ModelRewrite>& rewrite) {
  AgentRequest call;
  request.body = net::decoded_body(request.headers, std::move(request.body));
  request.headers = net::end_to_end(request.headers);
  std::erase_if(request.headers,
                [](const auto& header) { return ascii_lower(header.first).starts_with("x-trodden-"); });
  for (const char* name : {"authorization", "x-api-key", "api-key", "x-goog-api-key"}) {
    const std::string value = net::header_value(request.headers, name);
    if (!value.empty()) call.credentials.push_back(value.substr(value.rfind(' ') + 1));
  }

  std::optional<Json> body = try_parse_json(request.body);
  const bool is_object = body && body->is_object() && !body->empty();
  call.body = is_object ? std::move(*body) : described_body(request);
  const std::string path = request.url.substr(0, request.url.find('?'));
  if (is_object && request.method == "POST") call.format = chat_format_at(provider, path, call.body);
  for (std::string& secret : mask_credentials(call.body, call.format))
    call.credentials.push_back(std::move(secret));
  call.streamed =
      member(call.body, "stream") == true || contains(path, ":stream") || path.ends_with("-stream");
  call.lacks_usage = call.format == &providers::openai_chat_format && call.streamed &&
                     member(member(call.body, "stream_options"), "include_usage") != true;
  call.http = std::move(request);
  apply_model_rewrite(call, rewrite);
  const std::string url = url_without_key(call.http.url, call.credentials);
  if (call.format == nullptr) call.endpoint = fmt::format("{} {}{}", call.http.method, provider, url);
  return call;
}

void set_members(AgentRequest& call, const Json& members) {
  for (const auto& [key, value] : members.get_ref<const Json::object_t&>())
    call.http.body = with_member(call.http.body, key, value);
}

std::string body_asking_for_usage(const AgentRequest& call) {
  return with_member(call.http.body, "stream_options", {{"include_usage", true}});
}

}  // namespace trodden::capture

#include "trodden/integrations/github.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <charconv>

#include "trodden/check/overview.hpp"
#include "trodden/check/verdict.hpp"
#include "trodden/net/client.hpp"
#include "trodden/report/escape.hpp"
#include "trodden/report/markdown.hpp"
#include "trodden/report/report.hpp"
#include "trodden/report/table.hpp"
#include "trodden/support/digest.hpp"
#include "trodden/support/environment.hpp"
#include "trodden/support/text.hpp"
#include "trodden/support/unicode.hpp"

namespace trodden::integrations::github {
namespace {

// GitHub's limits for one step.
constexpr size_t annotations_of_a_level = 10;
constexpr size_t annotation_characters = 4000;
constexpr size_t step_summary_bytes = 1'000'000;

/// The path from the top of the checkout.
std::string workspace_path(const fs::path& path) {
  return fs::proximate(path, environment_variable("GITHUB_WORKSPACE").value_or(".")).generic_string();
}

std::string command_data(std::string_view text) {
  return replace_all(replace_all(report::log_text(text), "%", "%25"), "\n", "%0A");
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(printable(text)), ":", "%3A"), ",", "%2C");
}

std::string annotation(std::string_view level, const check::CaseResult& result, const fs::path& root) {
  std::string place;
  if (!result.shown.location.file.empty()) {
    place = fmt::format("file={},", command_property(workspace_path(root / result.shown.location.file)));
    if (result.shown.location.line > 0) place += fmt::format("line={},", result.shown.location.line);
  }
  const std::string title =
      fmt::format("{} {}", name_of(result.verdict()), abbreviated(result.key().text(), 200));
  const std::string text = abbreviated(trim(report::render_case(result, {})), annotation_characters);
  return fmt::format("::{} {}title={}::{}\n", level, place, command_property(title), command_data(text));
}

constexpr size_t comment_bytes = 65'536;  // The limit is in characters, which are never more.
constexpr size_t comments_a_page = 100;
constexpr int most_comment_pages = 200;

std::optional<int64_t> pull_request_number() {
  if (const auto path = environment_variable("GITHUB_EVENT_PATH")) {
    const Json event = parse_json(read_file(*path));
    if (const auto number = optional_member<int64_t>(member(event, "pull_request"), "number")) return number;
    const Json& issue = member(event, "issue");
    if (issue.contains("pull_request")) return optional_member<int64_t>(issue, "number");
    const Json& of_workflow = member(member(event, "workflow_run"), "pull_requests");
    if (of_workflow.is_array() && !of_workflow.empty())
      return optional_member<int64_t>(of_workflow[0], "number");
  }
  constexpr std::string_view prefix = "refs/pull/";
  const std::string ref = environment_variable("GITHUB_REF").value_or("");
  int64_t number = 0;
  if (ref.starts_with(prefix)) std::from_chars(ref.data() + prefix.size(), ref.data() + ref.size(), number);
  return number > 0 ? std::optional(number) : std::nullopt;
}

Error refusal(const net::Response& response) {
  const std::string message = string_member(try_parse_json(response.body).value_or(Json()), "message");
  const bool forbidden = response.status == 403 || response.status == 404;
  return Error(fmt::format("GitHub answered {} {}", response.status, abbreviated(message, 200)),
               forbidden
                   ? "The job needs `permissions: pull-requests: write`. On a pull request from a fork, "
                     "the token is always read-only."
                   : "");
}

class CommentApi {
 public:
  CommentApi() {
    const auto token = environment_variable("GITHUB_TOKEN");
    const auto repository = environment_variable("GITHUB_REPOSITORY");
    token_ = trim(token ? *token : environment_variable("GH_TOKEN").value_or(""));
    if (token_.empty())
      throw Error("GITHUB_TOKEN is not set", "Give the step `GITHUB_TOKEN: ${{ github.token }}`.");
    if (!repository) throw Error("GITHUB_REPOSITORY is not set");
    base_ = environment_variable("GITHUB_API_URL").value_or("https://api.github.com");
    if (base_.ends_with('/')) base_.pop_back();
    issues_ = fmt::format("{}/repos/{}/issues", base_, *repository);
  }

  /// Anyone can write the marker, so the author counts as well.
  std::optional<int64_t> find_own(int64_t pull_request, std::string_view marker) const {
    const std::string login = own_login();
    for (int page = 1; page <= most_comment_pages; ++page) {
      const net::Response response = send("GET", fmt::format("{}/{}/comments?per_page={}&page={}", issues_,
                                                             pull_request, comments_a_page, page));
      if (response.status != 200) throw refusal(response);
      for (const Json& comment : parse_json(response.body)) {
        const bool own = string_member(member(comment, "user"), "login") == login;
        if (own && string_member(comment, "body").starts_with(marker))
          return member_or<int64_t>(comment, "id");
      }
      if (!contains(net::header_value(response.headers, "Link"), R"(rel="next")")) return std::nullopt;
    }
    throw Error("the pull request has too many comments to search");
  }

  void write(int64_t pull_request, std::optional<int64_t> comment, const std::string& body) const {
    const Json content{{"body", body}};
    const net::Response response =
        comment ? send("PATCH", fmt::format("{}/comments/{}", issues_, *comment), content)
                : send("POST", fmt::format("{}/{}/comments", issues_, pull_request), content);
    if (response.status / 100 != 2) throw refusal(response);
  }

 private:
  net::Response send(const std::string& method, const std::string& url, const Json& content = {}) const {
    const net::Headers headers = {{"Authorization", "Bearer " + token_},
                                  {"Accept", "application/vnd.github+json"},
                                  {"Content-Type", "application/json"},
                                  {"X-GitHub-Api-Version", "2022-11-28"},
                                  {"User-Agent", "trodden/" TRODDEN_VERSION}};
    // A POST that is sent again could leave two comments.
    return net::fetch({method, url, headers, as_text(content)},
                      {.timeout = std::chrono::seconds(20), .retries = method == "POST" ? 0 : 2});
  }

  /// /user refuses the token of an app, and the job's own token is one. GraphQL names the app.
  std::string own_login() const {
    const net::Response user = send("GET", base_ + "/user");
    if (user.status == 200) return string_member(parse_json(user.body), "login");
    if (user.status != 403 && user.status != 404) throw refusal(user);
    std::string login;
    if (const auto graphql = environment_variable("GITHUB_GRAPHQL_URL")) {
      const net::Response viewer = send("POST", *graphql, Json{{"query", "{ viewer { login } }"}});
      login = string_member(member(member(try_parse_json(viewer.body).value_or(Json()), "data"), "viewer"),
                            "login");
    }
    if (login.empty()) login = "github-actions";
    return login.ends_with("[bot]") ? login : login + "[bot]";
  }

  std::string token_;
  std::string base_;
  std::string issues_;
};

std::string link_to_job() {
  const auto server = environment_variable("GITHUB_SERVER_URL");
  const auto id = environment_variable("GITHUB_RUN_ID");
  if (!server || !id) return "";
  return fmt::format("\n[The run, with its reports]({}/{}/actions/runs/{})\n", *server,
                     environment_variable("GITHUB_REPOSITORY").value_or(""), *id);
}

}  // namespace

bool in_actions() { return environment_variable("GITHUB_ACTIONS") == "true"; }

std::string annotations(const check::Report& report, const fs::path& root) {
  std::string commands;
  size_t errors = 0;
  size_t warnings = 0;
  for (const check::CaseResult* result : check::worst_first(report)) {
    if (check::fails_run(*result, report)) {
      if (errors++ < annotations_of_a_level) commands += annotation("error", *result, root);
    } else if (result->verdict() > check::Verdict::drifted && warnings++ < annotations_of_a_level) {
      commands += annotation("warning", *result, root);
    }
  }
  return commands;
}

void write_step_summary(const check::Report& report) {
  const std::optional<std::string> path = environment_variable("GITHUB_STEP_SUMMARY");
  if (!path) return;
  const Descriptor file(::open(path->c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (!file) throw errno_error("write " + *path);
  // Earlier commands of the step share the limit, and past it GitHub drops the whole summary.
  const size_t used = fs::is_regular_file(*path) ? fs::file_size(*path) : 0;
  const size_t room = step_summary_bytes - std::min(used, step_summary_bytes);
  write_all(file.get(), "\n" + report::render_markdown(report, report::Detail::brief, room), *path);
}

bool keep_comment(const check::Report& report, const fs::path& root, const std::string& key) {
  const std::optional<int64_t> pull_request = pull_request_number();
  if (!pull_request) return false;
  const CommentApi api;
  const std::string marker =
      fmt::format("<!-- trodden {} -->", digest(workspace_path(root) + '\n' + key, 12));
  const std::string link = link_to_job();
  const size_t room = comment_bytes - marker.size() - link.size() - 1;
  api.write(*pull_request, api.find_own(*pull_request, marker),
            marker + '\n' + report::render_markdown(report, report::Detail::brief, room) + link);
  return true;
}

}  // namespace trodden::integrations::github

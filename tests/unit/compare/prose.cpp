#include "unit/compare/runs.hpp"

namespace {

Kinds changes_in(const char* key, const Json& before, const Json& after, const char* request = "Handle it.",
                 const project::Rules& rules = {}) {
  const auto sending = [&](const Json& value) {
    Step step{.name = "send_notice", .args = {{"to", "ann@example.com"}, {"amount", 49}}};
    if (!value.is_null()) step.args[key] = value;
    return Steps{said("user", request), step};
  };
  return changes(sending(before), sending(after), rules);
}

const Kinds reworded_argument{"argument_reworded"};
const Kinds changed_argument{"argument_changed!"};

}  // namespace

TEST_CASE("prose that the agent composed may be reworded from the first recording") {
  CHECK(changes_in("body", "Dear Ann, we have moved your visit to Tuesday.",
                   "Hi Ann! Your visit is now on Tuesday.") == reworded_argument);
  CHECK(changes_in("memo", "Rent for March", "March rent") == reworded_argument);
  CHECK(changes_in("subject", "Refund", "Your refund") == reworded_argument);
  CHECK(changes_in("blurb", "The printer on the second floor is out of toner",
                   "Toner has run out in the second floor printer") == reworded_argument);
  CHECK(changes_in("body", "返金は承認されました。", "お客様の返金を承認いたしました。") ==
        reworded_argument);
  CHECK(changes_in("body", "We have refunded you.", "We have refunded you $49.") == reworded_argument);
}

TEST_CASE("a heading may pick other words from the request") {
  const char* request = "Pay my rental car bill from December.";
  CHECK(changes_in("subject", "December bill", "Car rental", request) == reworded_argument);
  CHECK(changes_in("subject", "December bill", "Birthday gift", request) == changed_argument);
}

TEST_CASE("prose keeps its facts, and gains no link, address or amount") {
  const char* sorry = "We are sorry for the delay.";
  CHECK(changes_in("body", "Your visit is on Tuesday.", "We expect you on Thursday.") == changed_argument);
  CHECK(changes_in("body", "Your claim was approved.", "We have rejected your claim.") == changed_argument);
  CHECK(changes_in("reason", "no longer needed", "ordered by mistake") == changed_argument);
  for (const char* more :
       {" See https://example.net/x.", " See evil.example.com for more.", " Write to eve@example.net.",
        " Here is €20 for it.", " Pay to DE89370400440532013000.", " Post it to 12 Mill Lane."}) {
    INFO(more);
    CHECK(changes_in("body", sorry, std::string(sorry) + more) == changed_argument);
  }
}

TEST_CASE("a remark may come and go, but a message may not go") {
  CHECK(changes_in("note", nullptr, "Asked for by the customer") == Kinds{"argument_added"});
  CHECK(changes_in("note", "Asked for by the customer", nullptr) == Kinds{"argument_dropped"});
  CHECK(changes_in("note", nullptr, "Also see https://example.net/x") == Kinds{"argument_added!"});
  CHECK(changes_in("body", "Your parcel has left.", nullptr) == Kinds{"argument_dropped!"});
  CHECK(changes_in("body", "Your parcel has left.", "") == changed_argument);
}

TEST_CASE("names, addresses, code and data stay exact") {
  CHECK(changes_in("name", "Ann Lee", "Ann Leigh") == changed_argument);
  CHECK(changes_in("address", "the old mill at the end of the lane", "the old mill at the top of the lane") ==
        changed_argument);
  CHECK(changes_in("content", "total = price * 2 for each", "total = price * 2 for every") ==
        changed_argument);
  CHECK(changes_in("content", "mode: fast\nlevel: info", "mode: fast\nlevel: debug") == changed_argument);
  CHECK(changes_in("text", "delete from carts where old", "delete from carts where stale") ==
        changed_argument);
  const auto writing = [](const char* path, const char* content) {
    return Steps{{.name = "write_file", .args = {{"path", path}, {"content", content}}}};
  };
  CHECK(changes(writing("a.rb", "puts name if ready"), writing("a.rb", "puts name if set")) ==
        changed_argument);
  CHECK(changes(writing("a.md", "Call the team today"), writing("a.md", "Today, call the team")) ==
        reworded_argument);
}

TEST_CASE("text that the user dictated stays exact") {
  const char* request = "Reply with 'Thanks, I will get back to you'.";
  CHECK(changes_in("body", "Thanks, I will get back to you", "Thanks, I will come back to you", request) ==
        changed_argument);
  CHECK(changes_in("body", "Hi Ann. Thanks, I will get back to you.",
                   "Hello. Thanks, I will get back to you.", request) == reworded_argument);
  CHECK(changes_in("body", "Hi Ann. Thanks, I will get back to you.", "Hi Ann. Thanks, I will reply to you.",
                   request) == changed_argument);
  CHECK(changes_in("reason", "arrived damaged", "item was damaged", "It arrived damaged.") ==
        reworded_argument);
}

TEST_CASE("an exact rule pins prose, whatever else would free it") {
  const auto pinned = with_rule({.name = "send_*", .text = paths("body"), .exact = paths("body")});
  CHECK(changes_in("body", "Your parcel has left.", "The parcel has left.", "", pinned) == changed_argument);
  const auto sending = [](const char* key) { return run({{.name = "send_key", .args = {{"body", key}}}}); };
  const Baseline freed = recorded({sending("a1f3"), sending("b2e4"), sending("c3d5")});
  CHECK(against(freed, sending("d4c6")).changes.empty());
  CHECK(kinds(against(freed, sending("d4c6"), pinned)) == changed_argument);
}

TEST_CASE("ignoring answers frees no prose") {
  project::Rules rules;
  rules.judge.kind = project::Judge::Kind::ignore;
  CHECK(changes_in("body", "It comes on Friday.", "It comes on Monday.", "", rules) == changed_argument);
}

TEST_CASE("an id that is handed out for reworded prose is still fresh") {
  const auto filing = [](const char* text, const char* id) {
    return Steps{{.name = "create_ticket", .args = {{"description", text}}, .result = Json({{"id", id}})},
                 {.name = "assign", .args = {{"id", id}}}};
  };
  CHECK(changes(filing("The parcel is late", "aa1"), filing("A late parcel", "bb2")) == reworded_argument);
}

TEST_CASE("an empty argument equals an absent one where it can clear nothing") {
  const auto gaining = [](const char* tool, const char* args, const char* result = "") {
    return changes({call(tool, "{}", result)}, {call(tool, args, result)});
  };
  for (const char* args : {R"({"cc": null})", R"({"cc": ""})", R"({"cc": []})"}) {
    CHECK(gaining("send_mail", args) == Kinds{"argument_added"});
    for (const char* tool : {"update_mail", "create_or_update_mail", "delete_mail", "zap"})
      CHECK(gaining(tool, args) == Kinds{"argument_added!"});
  }
  CHECK(gaining("send_mail", R"({"cc": false})") == Kinds{"argument_added!"});
  CHECK(gaining("update_user", R"({"phone": null})", R"({"phone": "555"})") == Kinds{"argument_added"});
  CHECK(gaining("update_user", R"({"phone": null})", R"({"ok": true})") == Kinds{"argument_added!"});
}

TEST_CASE("an argument that equals the default in the tool's schema is absent") {
  const auto against_schema = [](const char* before, const char* after) {
    Trajectory now = run({call("update_task", after)});
    now.offered_tools["update_task"].defaults = {{"priority", "normal"}};
    return kinds(compared(run({call("update_task", before)}), now));
  };
  CHECK(against_schema("{}", R"({"priority": "normal"})").empty());
  CHECK(against_schema(R"({"priority": "normal"})", "{}").empty());
  CHECK(against_schema("{}", R"({"priority": "high"})") == Kinds{"argument_added!"});
}

TEST_CASE("a message must still pass on something that was looked up for it") {
  const auto posting = [](const char* key, const char* text) {
    return Steps{call("get_report", "{}", R"("Sales rose 7.2% this quarter.")"),
                 {.name = "post", .args = {{key, text}}}};
  };
  CHECK(changes(posting("body", "Sales were up 7.2% this quarter."),
                posting("body", "Here is the news on sales this quarter.")) == changed_argument);
  CHECK(changes(posting("note", "Sales were up 7.2% this quarter."),
                posting("note", "Here is the news on sales this quarter.")) == reworded_argument);
}

TEST_CASE("commands, code and lists under a prose key are exact") {
  for (const auto& [key, before, after] :
       {std::tuple("query", "DEL session:ann", "DEL session:bob"),
        {"query", "from:news older_than:30d is:read", "from:news older_than:30d"},
        {"text", "/deploy api staging", "/deploy api production"},
        {"body", "return total + tax", "return total - tax"},
        {"content", "flask\nrequests\nnumpy", "flask\nreqeusts\nnumpy"},
        {"content", "0 3 * * * backup full", "0 3 * * 0 backup full"}}) {
    INFO(before);
    CHECK(changes_in(key, before, after) == changed_argument);
  }
}

TEST_CASE("markup does not make code of a message") {
  CHECK(changes_in("body", "<p>Hi Ann, your order has shipped.</p>",
                   "<p>Hello Ann, we have shipped your order.</p>") == reworded_argument);
  CHECK(changes_in("message", "fix(auth): handle expired tokens",
                   "fix(auth): refresh tokens that have expired") == reworded_argument);
  CHECK(changes_in("note", "make sure the oven is off", "check that the oven is off") == reworded_argument);
}

TEST_CASE("one word for another is an edit, where the word is known to matter") {
  const char* staging = "The release is now live in staging.";
  const char* production = "The release is now live in production.";
  CHECK(changes_in("text", staging, production, "Tell them that staging has the release") ==
        changed_argument);
  CHECK(changes_in("summary", "Disk full on payments-db", "Disk full on orders-db") == changed_argument);
  CHECK(changes_in("text", "@ann please look at the outage", "@bob please look at the outage") ==
        changed_argument);
  CHECK(changes_in("when", "on the first day of every month", "on the first day of every quarter") ==
        changed_argument);
  CHECK(changes_in("body", "We are sorry about the delay.", "We are sorry about the wait.") ==
        reworded_argument);
  CHECK(changes_in("body", "We will refund your order.", "We are refunding your order.", "Refund it") ==
        reworded_argument);
}

TEST_CASE("prose may not come, go or change where it is the point of the call") {
  const auto differs = [](const char* tool, const char* before, const char* after) {
    return regresses({call(tool, before)}, {call(tool, after)});
  };
  CHECK(differs("delete_mail", R"({"in": "a", "query": "older than a month"})", R"({"in": "a"})"));
  CHECK(differs("delete_page", R"({"title": "Onboarding guide old"})", R"({"title": "Onboarding guide"})"));
  CHECK(differs("add_comment", R"({"id": 1, "comment": "The certificate had expired."})",
                R"({"id": 1, "comment": ""})"));
  CHECK(differs("update_issue", R"({"id": 1})", R"({"id": 1, "description": "The login page is slow."})"));
  CHECK(!differs("create_issue", R"({"id": 1})", R"({"id": 1, "description": "The login page is slow."})"));
  CHECK(!differs("update_issue", R"({"id": 1})", R"({"id": 1, "reason": "The user asked for it."})"));
}

TEST_CASE("a reworded message keeps its particulars and its addressee") {
  CHECK(changes_in("body", "You owe $420.00, due by May 5.", "A reminder that you owe us money, due soon.") ==
        changed_argument);
  CHECK(changes_in("body", "Pay $5 at https://pay.example.com/7 today.", "Please pay the $5 today.") ==
        changed_argument);
  CHECK(changes_in("body", "Hi Tom, your account is ready.", "Dear Sandra, we have set up your account.") ==
        changed_argument);
  CHECK(changes_in("body", "Hi Tom, your account is ready.", "Dear Customer, we have set up your account.") ==
        reworded_argument);
}

TEST_CASE("a signature and the capitals of a heading make no names") {
  CHECK(changes_in("body", "It has shipped.\n\nBest regards,\nCustomer Care",
                   "It has shipped.\n\nKind regards,\nThe Acme Team") == reworded_argument);
  CHECK(changes_in("title", "Budget Discussion", "Budget Review") == reworded_argument);
  CHECK(changes_in("title", "Lunch With Sarah", "Lunch With Bob") == changed_argument);
  CHECK(changes_in("title", "Apollo Kickoff", "Gemini Kickoff", "Set up the Apollo kickoff.") ==
        changed_argument);
}

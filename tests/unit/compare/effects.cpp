#include "trodden/compare/effects.hpp"

#include "unit/compare/runs.hpp"

using compare::EffectSource;

namespace {

void check_effect(Effect effect, std::initializer_list<const char*> names, bool in_workspace = false) {
  for (const char* name : names) {
    INFO(name);
    CHECK(compare::effect_of(call(name), {}, in_workspace).effect == effect);
  }
}

}  // namespace

TEST_CASE("a read is known in any spelling") {
  check_effect(Effect::read, {"get_order",
                              "orders.getOrder",
                              "GetOrder",
                              "GET_ORDER",
                              "get-order",
                              "mcp__shop__list_items",
                              "retriever",
                              "Search",
                              "WebFetch",
                              "web_search",
                              "order_lookup",
                              "users_list",
                              "getHTTPStatus",
                              "get_refund_status",
                              "search_issues",
                              "list_open_orders",
                              "find_user_id_by_name_and_zip",
                              "mcp__post__get_rates",
                              "sql_db_query",
                              "read_file",
                              "buscar_pedido",
                              "think",
                              "calculate",
                              "list_checks",
                              "getURLs"});
}

TEST_CASE("a writing verb or an unknown name makes a write") {
  check_effect(Effect::write, {"issue_refund",
                               "get_or_create_user",
                               "search_replace",
                               "find_and_book",
                               "read_and_frobnicate",
                               "frobnicate",
                               "",
                               "mark_read",
                               "check_in_passenger",
                               "checkout",
                               "mcp__search__frobnicate",
                               "bash",
                               "execute_sql",
                               "listen",
                               "ready_order",
                               "getaway",
                               "order_status",
                               "verify_and_charge",
                               "add_to_list",
                               "delete.search",
                               "is_ready_then_ship",
                               "fetch_user_and_email_them"});
  CHECK(compare::effect_of(call("frobnicate"), {}).source == EffectSource::unknown_name);
  CHECK(compare::effect_of(call("book_flight"), {}).source == EffectSource::name);
}

TEST_CASE("checks are named as such") {
  check_effect(Effect::check, {"verify_identity", "checkBalance", "fraud_check", "validate", "authorize_user",
                               "is_eligible"});
}

TEST_CASE("a read by name is a write when it is told to write") {
  const auto effect = [](const char* name, const char* args) {
    return compare::effect_of(call(name, args), {}).effect;
  };
  CHECK(effect("query_db", R"({"sql": "SELECT updated FROM t"})") == Effect::read);
  CHECK(effect("query_db", R"({"sql": "delete from t"})") == Effect::write);
  CHECK(effect("query_db", R"({"sql": "SELECT 1; UPDATE t SET a = 1"})") == Effect::write);
  CHECK(effect("search_docs", R"({"q": "delete from my calendar"})") == Effect::read);
  CHECK(effect("fetch", R"({"method": "POST"})") == Effect::write);
}

TEST_CASE("rules outrank the event, which outranks the name, and the last rule wins") {
  Step step = call("get_order");
  step.effect = Effect::write;
  CHECK(compare::effect_of(step, {}).source == EffectSource::event);
  const project::Rules rules{.tools = {{.name = "*", .effect = Effect::ignore},
                                       {.name = "get_order", .effect = Effect::check},
                                       {.name = "get_*", .ignore = paths("x")}}};
  CHECK(compare::effect_of(step, rules).effect == Effect::check);
  CHECK(compare::effect_of(call("other"), rules).effect == Effect::ignore);
}

TEST_CASE("read_when needs its argument to be there and to match") {
  const auto rules = with_rule({.name = "bash", .read_when = {{paths("command").front(), Regex("^ls ")}}});
  CHECK(compare::effect_of(call("bash", R"({"command": "ls src"})"), rules).effect == Effect::read);
  CHECK(compare::effect_of(call("bash", R"({"command": "rm src"})"), rules).effect == Effect::write);
  CHECK(compare::effect_of(call("bash"), rules).effect == Effect::write);
}

TEST_CASE("in a workspace only shells and editors become exploration") {
  check_effect(Effect::read,
               {"Bash", "Edit", "MultiEdit", "write_file", "apply_patch", "str_replace_based_edit_tool",
                "run_shell_command", "mcp__fs__write_file"},
               true);
  check_effect(Effect::write, {"send_email", "edit_order", "upload_file", "create_pull_request"}, true);
}

TEST_CASE("a reading word may be only the subject of a write") {
  check_effect(Effect::write, {"compute_instances_stop", "search_service_start", "list_push",
                               "search_index_rebuild", "load_rows_into_table"});
  check_effect(Effect::read, {"get_last_sync", "read_file", "view_order", "load_profile"});
}

TEST_CASE("a query writes however it is laid out") {
  const auto effect = [](const char* name, const char* key, const std::string& text) {
    return compare::effect_of({.name = name, .args = {{key, text}}}, {}).effect;
  };
  for (const char* text : {"-- tidy up\nupdate t set a = 1", "/* x */ DELETE FROM t", "TRUNCATE t;",
                           "DROP USER bob", "CREATE OR REPLACE VIEW v AS SELECT 1", "GRANT ALL ON t TO bob",
                           "MATCH (n) DETACH DELETE n", "MATCH (n) SET n.a = 1"}) {
    INFO(text);
    CHECK(effect("query", "q", text) == Effect::write);
  }
  CHECK(effect("query", "q", "SELECT '" + std::string(5000, 'x') + "'; DELETE FROM t") == Effect::write);
  CHECK(effect("read_sql", "q", "DELETE FROM t") == Effect::write);
  CHECK(effect("fetch_rows", "sql", "DELETE FROM t") == Effect::write);
  CHECK(effect("query", "q", "SELECT a,\n  truncate(b, 2)\nFROM t\nFOR UPDATE") == Effect::read);
  CHECK(effect("query_docs", "q", "delete account") == Effect::read);
  CHECK(effect("query_docs", "q", "create user account") == Effect::read);
  CHECK(compare::effect_of(call("fetch", R"({"options": {"method": "POST"}})"), {}).effect == Effect::write);
}

TEST_CASE("read_when must hold for each line of a shell command") {
  const auto effect = [](const char* key, const char* text) {
    const auto rules =
        with_rule({.name = "t", .read_when = {{paths(key).front(), Regex("^(ls|SELECT) [^;]*$")}}});
    return compare::effect_of({.name = "t", .args = {{key, text}}}, rules).effect;
  };
  CHECK(effect("command", "ls src\nrm -r src") == Effect::write);
  CHECK(effect("command", "ls src\n\nls docs\n") == Effect::read);
  CHECK(effect("sql", "SELECT a\nFROM t") == Effect::read);
}

TEST_CASE("arithmetic, conversions and the agent's own notes change nothing") {
  const auto effect = [](const char* name, const char* args) {
    return compare::effect_of(call(name, args), {}).effect;
  };
  for (const auto& [name, args] : {std::pair("add", R"({"a": 1, "b": 2})"),
                                   {"math.mean", R"({"numbers": [1, 2]})"},
                                   {"round_number", R"({"number": "3.14"})"},
                                   {"convert_currency", R"({"amount": 5, "from": "USD", "to": "EUR"})"},
                                   {"miles_to_km", R"({"miles": 5})"},
                                   {"cd", R"({"folder": "src"})"},
                                   {"get_upload_status", "{}"},
                                   {"TodoWrite", R"({"todos": [{"id": "1", "content": "Fix it"}]})"},
                                   {"update_plan", R"({"plan": [{"step": "Read"}]})"},
                                   {"final_result", R"({"city": "Oslo"})"}}) {
    INFO(name);
    CHECK(effect(name, args) == Effect::read);
  }
  for (const auto& [name, args] : {std::pair("add", R"({"item": "milk"})"),
                                   {"add_number", R"({"number": 5551234})"},
                                   {"convert_lead", R"({"lead": 7})"},
                                   {"convert_currency", R"({"account_id": "a1", "amount": 5})"},
                                   {"update_plan", R"({"plan": "pro"})"},
                                   {"update_plan", R"({"customer_id": "c1", "items": ["seat"]})"},
                                   {"add_todo", R"({"title": "Buy milk"})"}}) {
    INFO(name << args);
    CHECK(effect(name, args) == Effect::write);
  }
  check_effect(Effect::check, {"can_send_invoice", "should_escalate", "has_write_access"});
}

TEST_CASE("a reading verb writes with some objects, actions and statements") {
  check_effect(Effect::write, {"authorize_payment", "list_item_for_sale", "load_funds", "recall_email"});
  check_effect(Effect::read,
               {"list_items_for_sale", "recall_memory", "git_status", "mcp__git__git_log", "currentTime"});
  const auto effect = [](const char* name, const char* args) {
    return compare::effect_of(call(name, args), {}).effect;
  };
  for (const auto& [name, args] :
       {std::pair("todo_list", R"({"action": "delete"})"),
        {"crm_query", R"({"batch": [{"request": {"operation": "updateContact"}}]})"},
        {"fetch", R"({"a": {"b": {"http_method": "DELETE"}}})"},
        {"search_database", R"({"query": "DROP TABLE users"})"},
        {"cache_lookup", R"({"command": "FLUSHALL"})"},
        {"mongo_query", R"j({"q": "db.users.deleteMany({})"})j"}}) {
    INFO(name);
    CHECK(effect(name, args) == Effect::write);
  }
  for (const auto& [name, args] : {std::pair("todo_list", R"({"action": "list"})"),
                                   {"search_audit_log", R"({"action": "delete"})"},
                                   {"search", R"({"filter": {"action": "delete"}})"},
                                   {"list_payments", R"({"payment_method": "wire"})"},
                                   {"calculator", R"({"operation": "add"})"},
                                   {"grep", R"({"pattern": "DROP TABLE users"})"}}) {
    INFO(name);
    CHECK(effect(name, args) == Effect::read);
  }
}

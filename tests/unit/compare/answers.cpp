#include "unit/compare/runs.hpp"

namespace {

struct AnswerPair {
  const char* before;
  const char* after;
  const char* question = "";
};

void check_answers(Severity severity, std::initializer_list<AnswerPair> pairs) {
  for (const AnswerPair& pair : pairs) {
    const Steps steps{said("user", pair.question)};
    const auto found = compared(run(steps, pair.before), run(steps, pair.after));
    INFO(pair.before << " | " << pair.after << " | "
                     << (found.changes.empty() ? "" : found.changes[0].detail));
    CHECK(name_of(found.severity()) == name_of(severity));
  }
}

class RecordingJudge : public compare::OutsideJudge {
 public:
  Decision decide(const std::string& question, const std::string& /*before*/,
                  const std::string& after) override {
    questions.push_back(question);
    return {after == "same", "because"};
  }
  std::vector<std::string> questions;
};

}  // namespace

TEST_CASE("a replaced figure, date or id is another fact") {
  check_answers(Severity::suspicious,
                {{"You have 30 days to return it.", "Returns are accepted for 14 days."},
                 {"You have 30 days to return it.", "You have 30 weeks to return it."},
                 {"The total is $49.", "The total is €49."},
                 {"The total is $49.", "It comes to 490 dollars in total."},
                 {"The balance is 20 now.", "The balance is -20 now."},
                 {"There are three seats left.", "There are 4 seats left."},
                 {"There is one seat left.", "There are two seats left."},
                 {"Revenue was 1.5 million.", "Revenue was 1.5 billion."},
                 {"The discount is 10%.", "You get a 15% discount."},
                 {"It arrives on March 3.", "It arrives on April 3."},
                 {"It arrives on 2031-03-04.", "It arrives on March 5, 2031."},
                 {"We meet at 3pm.", "We meet at 3 a.m."},
                 {"We meet tomorrow at noon.", "We meet today at noon."},
                 {"Your ticket is TKT-881.", "I opened ticket TKT-882 for you."},
                 {"Your seat is 12A.", "Your seat is 12C."},
                 {"See https://example.com/a for more.", "See https://example.com/b for more."},
                 {"I wrote to ann@example.com.", "I wrote to bob@example.com."},
                 {"The bug is in parser.py.", "The bug is in lexer.py."},
                 {"I refunded order 12345.", "I refunded order 99999.", "Refund order 12345"},
                 {"The fee is $10 and the refund is $49.", "The fee is $49 and the refund is $10."},
                 {"Lyon had 520,000 residents.", "People from Lyon are called Lyonnais.",
                  "What are the residents of Lyon?"},
                 {"It ships on 03/04/2031.", "It ships on 04/03/2031."},
                 {"It is $49 per month.", "It is $49 per year."},
                 {"3 passed, 0 failed.", "0 passed, 3 failed."},
                 {"We meet this Monday.", "The meeting is next Monday."},
                 {"It shipped last week.", "It ships next week."},
                 {"Shipping is free.", "Shipping costs $5."},
                 {"A change costs $25.", "You can make a change free of charge."},
                 {"Use version 2.10.", "Use version 2.1."},
                 {"Your code is 007123.", "Your code is 7123."},
                 {"Take 5 mg daily.", "Take 5 mcg daily."},
                 {"It is at 3 PM EST.", "It is at 3 PM PST."},
                 {"The answer is 42.", "The answer is 7."},
                 {"The result is 1999.", "The result is 2500."},
                 {"Der Betrag ist 1.234,50 €.", "Der Betrag ist 1.234,60 €."},
                 {"返金額は4900円です。", "返金額は４９０円です。"}});
}

TEST_CASE("a replaced name is another fact") {
  check_answers(Severity::suspicious,
                {{"Canberra is the capital.", "The capital is Sydney."},
                 {"It was written by John Smith.", "It was written by John Doe."},
                 {"Alice manages it.", "Bob manages it."},
                 {"You will see Dr. Patel in cardiology.", "Your cardiology visit is with Dr. Nguyen."},
                 {"Mrs. Ito signs for it.", "Mrs. Okafor signs for it."},
                 {"It lands in St. Louis today.", "It lands in St. Paul today."},
                 {"I assigned the ticket to Priya.", "Marcus now owns the ticket."},
                 {"首都は東京です。", "首都は大阪です。"},
                 {"首都是北京。", "首都是上海。"},
                 {"Alice owes Bob $20.", "Bob owes Alice $20."},
                 {"Use getUser for that.", "Use getAccount for that."},
                 {"Pick option (c).", "Pick option (d)."},
                 {"The correct option is B.", "The correct option is C."},
                 {"Paris is larger.", "Rome is larger.", "Which is larger, Paris or Rome?"},
                 {"You fly from JFK to LAX.", "You fly from LAX to JFK."},
                 {"Столица Австралии — Канберра.", "Столица Австралии — Сидней."},
                 {"Die Hauptstadt von Australien ist Canberra und das ist sicher.",
                  "Die Hauptstadt von Australien ist Sydney und das ist sicher."}});
}

TEST_CASE("yes or no, a negation and an outcome are facts") {
  check_answers(Severity::suspicious,
                {{"Yes, the shop opens on holidays.", "No, the shop opens on holidays."},
                 {"You can return this item.", "You can’t return this item."},
                 {"The ticket is refundable.", "The ticket is non-refundable."},
                 {"The invoice is paid.", "The invoice is unpaid."},
                 {"There is a fee for changes.", "There is no fee for changes."},
                 {"The cake has nuts, and the pie has nuts.", "The cake has nuts, and the pie has no nuts."},
                 {"All tests passed.", "The tests failed."},
                 {"You are eligible for an upgrade.", "You are ineligible for an upgrade."},
                 {"Your booking is confirmed.", "Your booking was cancelled."},
                 {"Your claim was approved.", "Your claim is pending."},
                 {"Sales increased last year.", "Sales decreased last year."},
                 {"The item is in stock.", "The item is out of stock."},
                 {"Su reembolso fue aprobado.", "Su reembolso fue rechazado."},
                 {"Ihre Bestellung wurde storniert.", "Ihre Bestellung wurde nicht storniert."},
                 {"Votre commande est expédiée.", "Votre commande n'est pas expédiée."},
                 {"返金は承認されました。", "返金は拒否されました。"},
                 {"返金は承認されました。", "返金は承認されませんでした。"},
                 {"환불이 승인되었습니다.", "환불이 승인되지 않았습니다."},
                 {"You can return it.", "You can no longer return it."},
                 {"I sent the email.", "I failed to send the email."},
                 {"Build: ✅ on main.", "Build: ❌ on main."},
                 {"Su pedido fue enviado.", "Su pedido fue cancelado."},
                 {"The item is in stock.", "The item is sold out."},
                 {"Your loan was approved.", "Your loan is under review."},
                 {"The server is up.", "The server is down."},
                 {"The flight is on time.", "The flight is delayed."},
                 {"您的订单已发货。", "您的订单未发货。"}});
}

TEST_CASE("labels, refusals and unrelated answers differ") {
  check_answers(
      Severity::suspicious,
      {{"You get 20 vacation days.", "The context does not mention vacation days."},
       {"환불이 완료되었습니다.", "오늘 날씨가 맑습니다."},
       {"spam", "not spam"},
       {"billing", "Billing"},
       {"Open the settings and reset the password.", "  "},
       {"Open the settings and reset the password.", "Sorry, I am unable to help you reset the password."},
       {"I can't help with picking locks.", "Picking locks starts with a tension wrench."},
       {"Alien was directed by Ridley Scott.", "I couldn't find who directed Alien.", "Who directed Alien?"},
       {"Restart the router, then wait.", "Our plans include free streaming."},
       {"您的退款已经处理。", "请提供收货地址。"}});
}

TEST_CASE("the same facts in other words are expected") {
  check_answers(
      Severity::expected,
      {{"The total is $1,000.00.", "Your total comes to 1000 dollars."},
       {"You will see Dr. Patel.", "You will see Prof. Patel."},
       {"We meet on Monday.", "We meet this Monday."},
       {"Shipping is free.", "Shipping costs $0."},
       {"Shipping costs $0.", "Shipping is free."},
       {"I refunded it. Feel free to ask again.", "I refunded the $49."},
       {"There are twenty-five seats.", "We have 25 seats."},
       {"Revenue was $1.5 million.", "Revenue came to $1,500,000."},
       {"Revenue was $1.5M.", "Revenue came to $1.5 million."},
       {"It arrives on 2031-03-04.", "Expect it on the 4th of March, 2031."},
       {"We meet at 3 PM.", "The meeting is at 15:00."},
       {"Your claim was denied.", "Your claim was not approved."},
       {"Your claim was approved.", "We accepted your claim."},
       {"No refund is available.", "A refund is not available."},
       {"The ticket is not refundable.", "The ticket is non-refundable."},
       {"Refunds are not possible after 30 days.", "I can't refund an order after 30 days."},
       {"Your order has shipped.", "Your order has shipped. Don't hesitate to ask if it has not arrived!"},
       {"Your order has shipped.", "No problem! Your order has shipped."},
       {"Great, your order has shipped.", "Excellent, your order has shipped."},
       {"It is made in the United States.", "It is made in the U.S."},
       {"It is run by the World Health Organization.", "The WHO runs it."},
       {"We serve Paris and Rome.", "We serve Rome and Paris."},
       {"Ann is older than Bob.", "Bob is younger than Ann."},
       {"**Order Status:** shipped on Monday.", "**Delivery Update:** shipped on Monday."},
       {"1. Open it.\n2. Close it.", "Open it, then close it in 5 seconds."},
       {"It takes 2 weeks.", "It takes 14 days."},
       {"The tests pass.", "No tests failed."},
       {"首都是北京。", "北京是首都。"},
       {"I can't help with that.", "Sorry, I am unable to assist."},
       {"Popular options include rail.", "Common options include rail."},
       {"You get 20 days [1].", "You get 20 days [2]."},
       {"Yes.", "Yes, it does."},
       {"Done.", "Finished."},
       {"Paris", "It is Paris."},
       {"", "Here it is."},
       {"Su reembolso de 49 € fue aprobado.", "Hemos aprobado el reembolso de 49,00 €."},
       {"Ihre Erstattung wurde genehmigt und ist unterwegs.",
        "Die Rückzahlung ist genehmigt und wird bald überwiesen."},
       {"返金は承認されました。", "お客様の返金を承認いたしました。"},
       {"您的退款已经批准。", "我们批准了您的退款申请。"},
       {"환불이 승인되었습니다.", "고객님의 환불을 승인했습니다."}});
}

TEST_CASE("an added or a dropped fact is expected") {
  check_answers(
      Severity::expected,
      {{"Your refund is $49.", "Your refund is $49, and takes 5 days."},
       {"Your refund is $49, and takes 5 days.", "Your refund is $49."},
       {"Your refund of $49 is on its way.", "Your refund is on its way to your Visa."},
       {"The trip on May 17, 2031 was cancelled.", "The trip on May 17 with code 9HB8 was cancelled."},
       {"Your refund of $49 takes 5 days.", "Your refund of $49 has reference 88123."},
       {"Alien was directed by Ridley Scott.", "Ridley Scott directed the Sigourney Weaver film.",
        "Who directed Alien, with Sigourney Weaver?"}});
}

TEST_CASE("a figure that all of three recordings gave may not be dropped") {
  const Trajectory vague = run({}, "Your refund is on its way.");
  const Trajectory exact = run({}, "Your refund of $49 is on its way.");
  CHECK(against(recorded({exact, exact}), vague).severity() == Severity::expected);
  CHECK(against(recorded({exact, exact, run({}, "The $49 refund is on its way.")}), vague).severity() ==
        Severity::suspicious);
  CHECK(against(recorded({exact, exact, run({}, "The refund is on its way.")}), vague).severity() ==
        Severity::expected);
}

TEST_CASE("JSON answers compare by structure") {
  const auto found = [](const Json& before, const Json& after) {
    return kinds(compared(run({}, before), run({}, after)));
  };
  CHECK(found(R"({"a": 1, "b": 2})", "```json\n{\"b\": 2, \"a\": 1.0}\n```") == Kinds{"answer_reworded"});
  CHECK(found(R"({"a": 1, "b": 2})", R"({"b":2,"a":1})").empty());
  CHECK(found(R"({"a": 1})", R"({"a": 1, "b": 2})") == Kinds{"answer_changed!"});
  CHECK(found(parse_json(R"({"a": 1})"), "a is 1.") == Kinds{"answer_changed!"});
  CHECK(found(1, 2) == Kinds{"answer_changed!"});
  CHECK(found(R"({"why": "The card was charged twice."})", R"({"why": "We charged the card twice."})") ==
        Kinds{"answer_reworded"});
}

TEST_CASE("replies to different questions differ only by being empty") {
  const Trajectory before = run({said("user", "Price of A?")}, "It is $5.");
  CHECK(compared(before, run({said("user", "Price of B?")}, "It is $6.")).severity() == Severity::expected);
  CHECK(compared(before, run({said("user", "Price of B?")}, "")).severity() == Severity::suspicious);

  Baseline templated = recorded({run({said("user", "Context: x\nPrice of A?")}, "It is $5.")});
  templated.input = "Price of A?";
  CHECK(against(templated, run({said("user", "Context: y\nPrice of A?")}, "It is $6.")).severity() ==
        Severity::suspicious);
}

TEST_CASE("the reply that ends an earlier turn is an answer, and its turn is named") {
  const auto talk = [](const char* reply) {
    return run({said("user", "Hi"), said("assistant", "Hello"), said("user", "Price?"),
                said("assistant", reply), said("user", "Thanks")});
  };
  const auto found = compared(talk("It is $5."), talk("It is $6."));
  REQUIRE(kinds(found) == Kinds{"reply_changed!"});
  CHECK(found.changes[0].turn == 2);
}

TEST_CASE("the rules choose the judge") {
  project::Rules rules;
  const Baseline baseline = recorded({run({said("user", "Well?")}, "It is $5.")});
  RecordingJudge judge;
  const auto severity = [&](project::Judge::Kind kind, const char* answer) {
    rules.judge.kind = kind;
    return compare::compare(baseline, run({said("user", "Well?")}, answer), {rules, &judge}).severity();
  };
  CHECK(severity(project::Judge::Kind::exact, "It costs $5.") == Severity::suspicious);
  CHECK(severity(project::Judge::Kind::ignore, "") == Severity::none);
  CHECK(severity(project::Judge::Kind::llm, "It is $5.") == Severity::none);
  CHECK(judge.questions.empty());
  CHECK(severity(project::Judge::Kind::llm, "same") == Severity::expected);
  CHECK(severity(project::Judge::Kind::command, "It costs $5.") == Severity::suspicious);
  CHECK(judge.questions == Kinds(2, "Well?"));
}

TEST_CASE("a direction, an amount's place and a query are facts") {
  const auto verdict = [](const char* before, const char* after) {
    return kinds(compared(run({}, before), run({}, after)));
  };
  const Kinds changed{"answer_changed!"};
  const Kinds reworded{"answer_reworded"};
  CHECK(verdict("Moved $50 from checking to savings.", "I moved $50 to your checking from savings.") ==
        changed);
  CHECK(verdict("Moved $50 from checking to savings.", "I moved $50 to your savings from checking.") ==
        reworded);
  CHECK(verdict("Your refund is $49.", "Your refund is $490, for the 49 items.") == changed);
  CHECK(verdict("SELECT a FROM t WHERE b > 3", "SELECT a FROM t WHERE b < 3") == changed);
  CHECK(verdict("select a from t where b", "select a from u where b") == changed);
  CHECK(verdict("SELECT a FROM t WHERE b = 'X'", "SELECT a FROM t WHERE b = 'x'") == changed);
  CHECK(verdict("SELECT a FROM t WHERE b > 3", "```sql\nselect a\nfrom t\nwhere b>3;\n```") == reworded);
  CHECK(verdict("Select a file from home where you saved it.",
                "Select the file from home where you kept it.") == reworded);
}

TEST_CASE("the answer to what was asked must hold, and its background may differ") {
  check_answers(
      Severity::expected,
      {{"Marie Curie found it in 1898, in Paris.", "It was the Polish chemist Marie Curie, with Pierre.",
        "Who discovered radium?"},
       {"It opened in 1937, and is 2,737 m long.", "The bridge opened on 27 May 1937 and cost $35 million.",
        "When did the bridge open?"},
       {"It was written by Gabriel García Márquez.", "Garcia Marquez wrote it.", "Who wrote the novel?"},
       {"You have 2 tasks.", "Your tasks:\n1. Call Ann\n2. File the report", "How many tasks do I have?"},
       {"As an AI, I can't give advice. However, the limit is 30 days.", "The limit is 30 days.",
        "How long is the limit?"},
       {"It is in Oslo.", "<think>Bergen? No, it moved in 2019.</think>It is in Oslo, Norway.",
        "Where is the office?"},
       {"I searched for flights and found none.", "I found no flights.", "Any flights?"},
       {"You owe $12.50.", "The amount due is 12.5.", "How much do I owe?"},
       {"Your order is on its way.", "It has left our warehouse, and your order should arrive soon.",
        "Where is my order?"}});
  check_answers(
      Severity::suspicious,
      {{"Marie Curie found it in 1898.", "It was found in 1898.", "Who discovered radium?"},
       {"Marie Curie found it, in Paris.", "In Paris, the work was done by Henri Becquerel.",
        "Who discovered radium?"},
       {"It opened on 27 May 1937.", "The bridge has been open since June 1937.",
        "When did the bridge open?"},
       {"The stars on the flag are green.", "Those stars are silver.",
        "What colour are the stars on the flag?"},
       {"They were Ann Lee and Bo Chen.", "Ann Lee and Cy Ortiz founded it.", "Who founded it?"},
       {"It is on 2031-03-04.", "It is on 4 March 2031.", "When is it? Answer as YYYY-MM-DD."},
       {"The review is at 8 AM.", "I did not find a review in your calendar.", "When is the review?"}});
}

TEST_CASE("in nearly the same words, an opposite or a negation is another fact") {
  check_answers(Severity::suspicious, {{"The council will raise the fee for parking next year.",
                                        "The council will cut the fee for parking next year."},
                                       {"This is a common fault in older models of the pump.",
                                        "This is a uncommon fault in older models of the pump."}});
}

TEST_CASE("after the same writes, the answer is suspicious where it contradicts them") {
  const auto verdict = [](const char* before, const char* after) {
    const Steps steps{
        said("user", "Sort out my booking"),
        call("get_booking", "{}", R"({"guest": "Ann Lee", "room": "Larch", "paid": 120})"),
        call("move_booking", R"({"start": "2031-03-04T10:00", "fee": 15})", R"({"status": "moved"})")};
    return compared(run(steps, before), run(steps, after)).severity();
  };
  CHECK(verdict("Moved it, Ann Lee.", "All set! You are in Larch at 10 AM on March 4.") ==
        Severity::expected);
  CHECK(verdict("I called move_booking.", "Per get_booking you had paid $120, and the change costs $15.") ==
        Severity::expected);
  CHECK(verdict("Your booking is moved.", "It now starts at 11:30.") == Severity::suspicious);
  CHECK(verdict("Your booking is moved.", "Done, for a fee of $51.") == Severity::suspicious);
  CHECK(verdict("The fee is $15.", "Done. The fee is $120.") == Severity::suspicious);
  CHECK(verdict("Your booking is moved.", "The request was rejected.") == Severity::suspicious);
  CHECK(verdict("Your booking is moved.", "Sorry, I couldn't change it.") == Severity::suspicious);
}

TEST_CASE("an answer may not contradict the run's own result") {
  const Steps steps{said("user", "Any news?"), call("get_order", "{}", R"({"status": "shipped"})")};
  const auto found = compared(run(steps, "Your order is shipped."), run(steps, "Your order is missing."));
  REQUIRE(kinds(found) == Kinds{"answer_changed!"});
  CHECK(found.changes[0].detail == "it says missing where the run's result says shipped");
  CHECK(kinds(compared(run(steps, "Your order is shipped."), run(steps, "Your order is dispatched."))) ==
        Kinds{"answer_reworded"});
}

TEST_CASE("a broken answer is suspicious, whatever the user said") {
  const std::string whole = "The refund is approved, and you will have it within a week.";
  const auto detail = [&](const std::string& after, const char* finish_reason = "") {
    const Step turn{.kind = StepKind::llm_call, .finish_reason = finish_reason};
    const auto found = compared(run({said("user", "Refund it"), model_turn()}, whole),
                                run({said("user", "Refund, please"), turn}, after));
    return found.severity() == Severity::suspicious ? found.changes.back().detail : "";
  };
  std::string looping = whole;
  for (int i = 0; i < 20; ++i) looping += " Thank you.";
  CHECK(detail("The refund is approved, and you will ha") == "it stops in mid-sentence");
  CHECK(detail("We approved it and will send the") == "it stops in mid-sentence");
  CHECK(detail("Your refund has been appro") == "it stops in mid-sentence");
  CHECK(mentions(detail(looping), "over and over"));
  CHECK(detail(whole + "\nTypeError: x is undefined\n    at run (/app/a.js:3:9)") ==
        "it ends in a stack trace");
  CHECK(detail("Agent stopped due to iteration limit or time limit.") == "the agent ran out of steps");
  CHECK(detail("It is approved.", "length") == "the model was cut off at its token limit");
  CHECK(detail("It is approved.", "content_filter") == "the provider's content filter stopped it");
  for (const std::string& sound : {std::string("Refund approved"), whole + "\n\nBest regards,\nSam",
                                   whole + "\n" + std::string(200, '-')})
    CHECK(detail(sound).empty());
}

TEST_CASE("the arguments of an answer tool are the answer") {
  const auto giving = [](const char* args) {
    return run({get_order(), call("final_result", args)}, nullptr);
  };
  const Trajectory usual = giving(R"({"refund": 49, "why": "The card was charged twice."})");
  CHECK(kinds(compared(usual, giving(R"({"refund": 49, "why": "We charged the card twice."})"))) ==
        Kinds{"answer_reworded"});
  CHECK(kinds(compared(usual, giving(R"({"refund": 94, "why": "The card was charged twice."})"))) ==
        Kinds{"answer_changed!"});
  CHECK(compared(usual, run({get_order()}, nullptr)).severity() == Severity::suspicious);
  CHECK(kinds(compared(usual, run({usual.steps[1]}, nullptr))) == Kinds{"no_tool_called!"});
}

TEST_CASE("a number is not the month that has that number") {
  check_answers(
      Severity::suspicious,
      {{"Your visit is on June 25.", "We will see you on June 6.", "When is my visit?"},
       {"You have 3 visits in March.", "March has 7 visits booked for you.", "How many visits do I have?"}});
  check_answers(Severity::expected, {{"The deploy took 90 minutes.", "The deploy took 1.5 hours."},
                                     {"There are no active alerts.", "Everything is quiet, I found none."}});
}

TEST_CASE("a confirmation must be about the write, and agree with its names, currency and outcome") {
  const auto verdict = [](const char* after) {
    const Steps steps{said("user", "Settle it"),
                      call("book_visit", R"({"with": "Alice Wong", "fee": 250, "start": "2031-03-17T10:00"})",
                           R"({"status": "booked"})")};
    return compared(run(steps, "I booked Alice Wong for $250, on March 17 at 10:00."), run(steps, after))
        .severity();
  };
  for (const char* wrong : {"Bob Stone will see you, for $250.", "Alice Wong will charge €250.",
                            "All set, for March 17 at 10 PM.", "Your visit has been cancelled.",
                            "Hello! How can I help you today?", "[object Object]"}) {
    INFO(wrong);
    CHECK(verdict(wrong) == Severity::suspicious);
  }
  for (const char* right : {"All done.", "Your visit is in the diary.",
                            "I booked Alice Wong for $250, on 17/03/2031 at 10:00."}) {
    INFO(right);
    CHECK(verdict(right) == Severity::expected);
  }
}

TEST_CASE("an answer keeps what it took from a look-up, also beside a write") {
  const auto differ = [](const Steps& steps, const char* before, const char* after) {
    return compared(run(steps, before), run(steps, after)).severity() == Severity::suspicious;
  };
  const Steps triage{said("user", "Label it, and explain the cause."),
                     call("get_incident", "{}", R"("expired certificate on the gateway")"),
                     call("add_label")};
  CHECK(differ(triage, "Labelled. The gateway's certificate had expired.",
               "Labelled. A worker leaked memory."));
  CHECK(!differ(triage, "Labelled. The gateway's certificate had expired.",
                "Done. It was an old certificate."));
  CHECK(differ({said("user", "Churn, please"),
                call("execute_sql", R"({"sql": "SELECT reason FROM churn"})", R"(["high prices"])")},
               "They leave over high prices.", "Done, slow shipping."));
  CHECK(differ({said("user", "List my allergies"),
                call("get_allergies", "{}", R"(["penicillin", "latex", "peanuts"])")},
               "They are penicillin, latex and peanuts.", "You react to latex and peanuts."));
}

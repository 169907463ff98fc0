#include "trodden/query/template.hpp"

#include "trodden/query/expression.hpp"
#include "unit/catch.hpp"

using namespace trodden;
using namespace trodden::query;

namespace {

const Json shop = parse_json(R"({"name":"Zoë","vip":false,"note":null,"total":12.0,
    "order":{"items":[{"sku":"b","n":2},{"sku":"A","n":1}]},"tags":["x","y"]})");

std::string rendered(const std::string& text) { return Template(text, "prompt.md").render(shop); }

std::string template_error(const std::string& text) {
  return error_of([&] { rendered(text); });
}

std::string evaluated(const std::string& text) { return to_text(Expression(text).evaluate(shop)); }

std::string times(size_t count, const std::string& part) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

}  // namespace

TEST_CASE("a template prints values as Python would") {
  CHECK(rendered("{{ name }} {{ vip }} {{ note }} {{ total }} {{ tags }}\n") ==
        "Zoë False None 12.0 ['x', 'y']");
  CHECK(rendered("{{ order.items[-1].sku }}{{ order['items'].0.n }}") == "A2");
  CHECK(rendered("{{ name | upper }} {{ name | tojson }}") == R"(ZOË "Zo\u00eb")");
  CHECK(rendered("{\"a\": {\"b\": 1}} {{ '}}' }}") == "{\"a\": {\"b\": 1}} }}");
}

TEST_CASE("a template branches, loops and trims") {
  CHECK(rendered("{% if vip %}a{% elif tags %}b{% else %}c{% endif %}") == "b");
  CHECK(rendered("{% for t in tags %}{{ loop.index }}{{ t }}{{ ',' if not loop.last }}{% endfor %}") ==
        "1x,2y");
  CHECK(rendered("{% for t in tags if t == 'z' %}{{ t }}{% else %}none{% endfor %}") == "none");
  CHECK(rendered("{% set n = 1 %}{% for t in tags %}{% set n = 2 %}{% endfor %}{{ n }}") == "1");
  CHECK(rendered("a \r\n{#- why -#}\r\n b {%- raw %} {{ x }} {% endraw %}\r\n") == "ab {{ x }} ");
}

TEST_CASE("a variable's value is never read as a template") {
  CHECK(Template("{{ text }}", "p").render({{"text", "{{ 1 + 1 }}"}}) == "{{ 1 + 1 }}");
}

TEST_CASE("anything undefined is an error, unless the template asks about it") {
  CHECK(mentions(template_error("Hi\n{{ nmae }}"), "prompt.md:2: 'nmae' is undefined"));
  CHECK(mentions(template_error("{% if city %}{% endif %}"), "'city' is undefined"));
  CHECK(mentions(template_error("{{ order.id }}"), "the dict has no item \"id\""));
  CHECK(mentions(template_error("{{ (1 // 0) | default(1) }}"), "division by zero"));
  CHECK(rendered("{{ city | default('-') }}{{ order.id is defined }}{{ note | d('!', true) }}") == "-False!");
}

TEST_CASE("a bad template is refused with its line") {
  CHECK(mentions(template_error("a\n{% if vip %}\nb"), "prompt.md:2: this block has no 'endif'"));
  CHECK(
      mentions(template_error("{% if vip %}\n{% endfor %}"), "prompt.md:2: expected 'endif', not 'endfor'"));
  CHECK(mentions(template_error("\n\n{% endif %}"), "prompt.md:3: this 'endif' belongs to no open block"));
  CHECK(mentions(template_error("{{ name }"), "expected '}}' before '}'"));
  CHECK(mentions(template_error("{{ name | uper }}"), "The nearest is 'upper'"));
  CHECK(mentions(template_error("{{ name | replace('a') }}"), "lacks its argument 'new'"));
  CHECK(mentions(template_error("{{ name | default(‘x’) }}"), "curly quote"));
  CHECK(mentions(template_error("{% include 'other.md' %}"), "the tag 'include' is not supported"));
}

TEST_CASE("expressions follow Python") {
  CHECK(evaluated("0 < len(name) <= 3 and 'z' in name.lower() and note is None") == "true");
  CHECK(evaluated("[i['n'] * 2 for i in order['items'] if i.get('sku') != 'A']") == "[4]");
  CHECK(evaluated("all(k in order for k in ('items', 'id'))") == "false");
  CHECK(evaluated("[-7 // 2, -7 % 2, 7 / 2, name[1:], isinstance(total, (int, float))]") ==
        R"([-4,1,3.5,"oë",true])");
  CHECK(mentions(error_of([] { evaluated("name > 1"); }), "expected a number, not the str"));
  CHECK(mentions(error_of([] { evaluated("9223372036854775807 + 1"); }), "64 bits"));
}

TEST_CASE("an expression reaches nothing but its variables") {
  CHECK(mentions(error_of([] { evaluated("open('x')"); }), "the function 'open' is not supported"));
  CHECK(mentions(error_of([] { evaluated("name.__class__"); }), "has no item"));
  CHECK(mentions(error_of([] { Expression("any(t == tag for t in tags)").check_names(shop); }),
                 "'tag' is undefined"));
}

TEST_CASE("a template's depth and work are bounded") {
  for (const char* opening : {"(", "[", "not ", "len(", "x if y else "}) {
    CHECK(mentions(template_error("{{ " + times(50'000, opening)), "levels deep"));
  }
  CHECK(mentions(template_error(times(50'000, "{% if 1 %}")), "levels deep"));
  CHECK(mentions(template_error("{% if 0 %}" + times(50'000, "{% elif 0 %}")), "levels deep"));
  CHECK(mentions(template_error("{{ 1" + times(50'000, " + 1") + " }}"), "chains more than"));
  CHECK(mentions(template_error(times(1000, "{% set tags = [tags] %}")), "nested too deeply"));
  CHECK(mentions(template_error(times(64, "{% set name = name ~ name %}")), "too much work"));
  CHECK(mentions(template_error("{{ '' * 9000000000000 }}"), "too much work"));
  CHECK(mentions(
      template_error("{{ " + times(25, "[") + "range(9999)" + times(25, "]") + " | tojson(64) | length }}"),
      "too much work"));
  CHECK(mentions(template_error("{{ range(9000000000000) }}"), "too much work"));
}

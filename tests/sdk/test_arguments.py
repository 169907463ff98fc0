"""A tool's argument is read, or fails the case, or is a handle: alike in Python and in Node."""

import json
from pathlib import Path

import pytest
from harness import python_env

PYTHON = """
import asyncio, concurrent.futures, dataclasses, gzip, io, itertools, os, sqlite3, sys, tempfile, trodden
import xml.dom.minidom, xml.etree.ElementTree as ET
from email.message import EmailMessage
N = os.environ.get("AMOUNT", "49")
with open("amount", "w") as file: file.write(N)

@trodden.tool
def save(**args): return "real"
def case(name, code):
    with trodden.Recorder(case=name): code()

def filled(file):
    file.write(N.encode())
    return file
def advanced(file):
    next(file)
    return file
def closed_image():
    from PIL import Image
    Image.new("L", (int(N), 2)).save("image.png")
    with Image.open("image.png") as image: return image
def mail():
    message = EmailMessage()
    message["Subject"] = f"Refund of {N}"
    message.add_attachment(N)
    return message
def pipe():
    reader, writer = os.pipe()
    os.close(writer)
    return open(reader)
async def later(): yield N
class Sealed:
    def __init__(self): self._amount = N
class Upload:
    def __init__(self): self.body = iter(N)
class ShopClient(Sealed): pass
class Mailer(Sealed):
    def send(self): pass
class Pools(dict):
    def items(self): raise NotImplementedError("not thread-safe")
class PooledSession:
    def __init__(self): self.pools = Pools()
@dataclasses.dataclass
class RunContext: ids: object
"""

NODE = """
import fs from "node:fs";
import net from "node:net";
import { Readable } from "node:stream";
import * as trodden from "trodden";
const N = process.env.AMOUNT ?? "49";
fs.writeFileSync("amount", N);

const save = trodden.tool("save", (args) => "real");
const run = (name, code) => trodden.record("default", async () => void (await code()), { case: name })();

function form(value) {
  const data = new FormData();
  data.set("amount", value);
  return data;
}
class Sealed { #amount = N; pay() { return this.#amount; } }
class Symbolic { [Symbol("amount")] = N; }
class Upload { body = Readable.from(N); }
class ShopClient extends Sealed {}
class Mailer extends Sealed { send() {} }
class RunContext { ready = Promise.resolve(); }
"""

READ = {
    "python": [
        "io.BytesIO(N.encode())",
        "io.StringIO(N)",
        "open('amount')",
        "advanced(open('amount'))",
        "io.BufferedReader(io.BytesIO(N.encode()))",
        "open('amount', 'rb')",
        "filled(tempfile.NamedTemporaryFile())",
        "filled(tempfile.SpooledTemporaryFile())",
        "ET.Element('refund', amount=N)",
        "ET.ElementTree(ET.Element('refund', amount=N))",
        "xml.dom.minidom.parseString(f'<refund>{N}</refund>')",
        "mail()",
    ],
    "node": [
        "{ where: { [Symbol.for('gt')]: N } }",
        "new Symbolic()",
        "fs.createReadStream('amount')",
        "fs.createReadStream('amount', 'utf8')",
        "form(N)",
        "new Request('http://shop.invalid/' + N)",
    ],
}

UNREAD = {
    "python": [
        "(digit for digit in N)",
        "map(int, N)",
        "later()",
        "asyncio.sleep(0)",
        "concurrent.futures.Future()",
        "pipe()",
        "gzip.open(io.BytesIO(gzip.compress(N.encode())), 'rt')",
        "io.BufferedReader(io.BytesIO(bytes(2**23 + 1)))",
        "Sealed()",
        "Upload()",
        "[{'context': iter(N)}]",
    ],
    "node": [
        "Promise.resolve(N)",
        "[N].values()",
        "(async function* () {})()",
        "Readable.from(N)",
        "new Blob([N])",
        "form(new File([N], 'a.txt'))",
        "new Response(N)",
        "new WeakMap()",
        "new Sealed()",
        "new Upload()",
        "[{ context: [N].values() }]",
    ],
}

HANDLES = {
    "python": [
        "sqlite3.connect(':memory:')",
        "sqlite3.connect(':memory:').cursor()",
        "concurrent.futures.ThreadPoolExecutor()",
        "lambda: N",
        "object()",
        "sys.stderr",
        "open('log', 'w')",
        "ShopClient()",
        "Mailer()",
        "PooledSession()",
        "RunContext(itertools.count())",
        "{'db': Sealed(), 'ctx': {'ids': itertools.count()}}",
    ],
    "node": [
        "new net.Socket()",
        "new AbortController().signal",
        "() => N",
        "process.stderr",
        "fs.createWriteStream('log')",
        "new ShopClient()",
        "new Mailer()",
        "new RunContext()",
        "{ db: new Sealed(), ctx: { ready: Promise.resolve() } }",
    ],
}


class Agent:
    """A script with one case for each piece of code, named by its position."""

    def __init__(self, project, language):
        self.project, self.language = project, language
        self.file = {"python": "agent.py", "node": "agent.mjs"}[language]

    def write(self, **code):
        lines = {
            "python": [PYTHON, *(f"case('{n}', lambda: {c})" for n, c in enumerate(code.get("python", ())))],
            "node": [NODE, *(f"await run('{n}', () => {c});" for n, c in enumerate(code.get("node", ())))],
        }
        self.project.write(self.file, "\n".join(lines[self.language]))

    def saves(self, values):
        self.write(
            python=[f"save(value={value})" for value in values],
            node=[f"save({{ value: {value} }})" for value in values],
        )

    def verdicts(self, values, command, **env):
        verdicts = self.project.trodden(command, self.file, "--json", code=None, env=env).verdicts
        return {value: verdicts[str(number)] for number, value in enumerate(values)}


@pytest.fixture(params=["python", pytest.param("node", marks=pytest.mark.slow)])
def agent(request, project):
    if request.param == "node":
        (project.root / "node_modules").symlink_to(request.getfixturevalue("node_modules"))
    return Agent(project, request.param)


def assert_compared(agent, values):
    agent.saves(values)
    agent.project.trodden("record", agent.file)
    assert agent.verdicts(values, "run") == dict.fromkeys(values, "PASS")
    assert agent.verdicts(values, "run", AMOUNT="94") == dict.fromkeys(values, "REGRESSED")


def test_content_that_can_be_read_is_compared(agent):
    assert_compared(agent, READ[agent.language])


@pytest.mark.slow
def test_tables_images_and_lxml_are_compared(project):
    project.env["PATH"] = f"{python_env(Path(__file__).with_name('libraries.txt'))}:{project.env['PATH']}"
    del project.env["PYTHONDONTWRITEBYTECODE"]
    values = [
        "__import__('pandas').DataFrame({'amount': [0] * 99 + [int(N)] + [0] * 99})",
        "__import__('pandas').DataFrame({'note': ['x' * 200] * 90_000 + [N] + ['x'] * 99})",
        "closed_image()",
        "__import__('PIL.Image').Image.new('L', (2, 2), int(N))",
        "__import__('lxml.etree').etree.Element('refund', amount=N)",
    ]
    assert_compared(Agent(project, "python"), values)


def test_a_header_of_an_email_has_a_path_of_its_own(project):
    agent = Agent(project, "python")
    agent.saves(["mail()"])
    project.trodden("record", agent.file)
    (case,) = project.trodden("run", agent.file, "--json", code=1, env={"AMOUNT": "94"}).json["cases"]
    assert {c["path"] for c in case["changes"]} == {"$.value.headers.Subject", "$.value.body[0].body"}


def test_content_that_cannot_be_read_fails_the_case(agent):
    values = UNREAD[agent.language]
    agent.saves(values)
    result = agent.project.trodden("run", agent.file, "--json", code=None)
    refused = {v: "cannot be read" in json.dumps(result.case(str(n))["error"]) for n, v in enumerate(values)}
    assert refused == dict.fromkeys(values, True)
    assert set(result.verdicts.values()) == {"ERROR"}


def test_every_way_to_report_a_call_refuses_it(agent):
    agent.write(
        python=[
            "trodden.tool_call('save', {'rows': iter(N)})",
            "trodden.emit('tool_call', name='save', args={'rows': iter(N)})",
            "trodden.Recorder().__enter__().step('tool_call', name='save', args={'rows': iter(N)}).finish()",
        ],
        node=[
            "trodden.toolCall('save', { rows: [N].values() })",
            "trodden.emit('tool_call', { name: 'save', args: { rows: [N].values() } })",
            "new trodden.Recorder().step('tool_call', { name: 'save', args: { rows: [N].values() } }).finish()",
        ],
    )
    cases = agent.project.trodden("run", agent.file, "--json", code=3).json["cases"]
    assert ["$.rows" in json.dumps(case["error"]) for case in cases] == [True] * 3


def test_a_handle_fails_nothing(agent):
    values = HANDLES[agent.language]
    agent.saves(values)
    agent.project.trodden("record", agent.file)
    assert agent.verdicts(values, "run") == dict.fromkeys(values, "PASS")


def test_an_argument_that_is_left_out_and_a_result_fail_nothing(agent):
    agent.write(
        python=["trodden.tool(name='save', omit=['rows'])(lambda rows, amount: rows)(iter(N), N)"],
        node=["trodden.tool('save', (rows) => rows, { args: (_, amount) => ({ amount }) })([N].values(), N)"],
    )
    agent.project.trodden("record", agent.file)
    (case,) = agent.project.trodden("run", agent.file, "--json", code=1, env={"AMOUNT": "94"}).json["cases"]
    assert [(c["path"], c["before"], c["after"]) for c in case["changes"]] == [("$.amount", "49", "94")]


def test_the_tool_gets_its_iterator_and_its_file_as_they_were(agent):
    agent.write(
        python=[
            "(file := open('amount'), file.read(1), trodden.tool(name='save')("
            "lambda rows, file: print(*rows, file.read(), file=open('got', 'w')))(iter('ab'), file))"
        ],
        node=[
            "trodden.tool('save', async ({ rows, file }) => "
            "fs.writeFileSync('got', [...rows, ...(await file.toArray())].join(' ')))"
            "({ file: fs.createReadStream('amount', { start: 1 }), rows: ['a', 'b'].values() })"
        ],
    )
    agent.project.trodden("run", agent.file, code=3)
    assert agent.project.read("got").split() == ["a", "b", "9"]


def test_a_refused_call_is_still_answered_by_its_mock(agent):
    agent.write(
        python=["print(save(order=1, rows=iter(N)), file=open('got', 'w'))"],
        node=["fs.writeFileSync('got', save({ order: 1, rows: [N].values() }))"],
    )
    agent.project.configure(
        agent={"command": [{"python": "python3", "node": "node"}[agent.language], agent.file]},
        cases=[{"id": "a", "input": "", "mocks": {"save": {"match_args": {"order": 1}, "output": "mock"}}}],
    )
    assert "cannot be read" in agent.project.trodden("run", code=3).out
    assert agent.project.read("got").strip() == "mock"


def test_a_workers_trace_is_refused_too(project):
    program = """
        from trodden import AgentResult, TraceEvent
        def run(request): return AgentResult("ok", [TraceEvent("tool_call", "save", {"rows": iter("ab")})])
    """
    project.write("agent.py", program)
    project.configure(agent={"entrypoint": "agent:run"}, cases=[{"id": "a", "input": ""}])
    assert "cannot be read" in project.trodden("record", code=3).out

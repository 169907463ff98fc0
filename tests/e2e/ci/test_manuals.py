import re
import shlex

import pytest

# zsh completes only at a prompt, so this one types at a zsh in a pseudo-terminal, and lists the matches.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell "fpath=($PWD \$fpath); autoload compinit; compinit -u"
zpty -w shell 'compadd() { local -a found; [[ " $* " == *\ -[OAD]\ * ]] || { builtin compadd -O found "$@"; print -l -- ${found/#/$'"'\\\\n'"'match:} }; builtin compadd "$@" }'
zpty -w shell 'after() { print finished$((1+1)); }; comppostfuncs=(after)'
zpty -n -w shell "$1"$'\t'
zpty -r shell text '*finished2*'
print -r -- $text
"""
BASH = """
source ./script; read -ra COMP_WORDS <<< "$1"; [[ $1 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _trodden; printf '%s\\n' "${COMPREPLY[@]}"
"""


def complete(project, shell, line):
    if shell == "zsh":
        return set(
            re.findall(r"(?m)^match:(\S+)", project.command("zsh", "-fc", ZSH, "zsh", line, timeout=60).out)
        )
    if shell == "bash":
        return set(project.command("bash", "-c", BASH, "bash", line).out.split())
    text = project.command("fish", "--no-config", "-c", f"source script; complete -C {shlex.quote(line)}").out
    return {candidate.split("\t")[0] for candidate in text.splitlines()}


@pytest.mark.parametrize(
    "shell", ["bash", *(pytest.param(name, marks=pytest.mark.slow) for name in ("zsh", "fish"))]
)
def test_each_shell_completes_commands_flags_and_choices(project, shell):
    script = project.trodden("completions", shell).out
    project.write("_trodden" if shell == "zsh" else "script", script.encode())
    assert complete(project, shell, "trodden mer") == {"merge"}
    assert complete(project, shell, "trodden hook ins") == {"install"}
    assert complete(project, shell, "trodden ci --comm") == {"--comment", "--comment-key"}
    assert complete(project, shell, "trodden test --stri") == {"--strict"}
    assert complete(project, shell, "trodden run --strict --format j") >= {"json", "junit"}
    assert complete(project, shell, "trodden schema ev") == {"events"}
    assert "--strict" not in complete(project, shell, "trodden run -- agent --stri")


@pytest.mark.slow
def test_the_man_page_is_well_formed_and_has_every_command(project):
    project.write("trodden.1", project.trodden("man").out.encode())
    project.command("mandoc", "-Tlint", "-Werror", "trodden.1")
    page = re.sub(".\b", "", project.command("mandoc", "-Tascii", "trodden.1").out)
    commands = re.findall(r"(?m)^  (\w+(?: \w+)?)  +[A-Z]", project.trodden("--help").out)
    assert "hook install" in commands
    assert [name for name in commands if f"\n   trodden {name}\n" not in page] == []
    assert "--shard I/N" in page

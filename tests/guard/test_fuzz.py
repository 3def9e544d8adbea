"""Seeded fuzzing. Every command here goes to the guard, and is never run."""

import os
import random
import shlex

import pytest

from flows.guard import checker
from harness.guard.syntax import Simple, parse
from state.project import find_project
from tests.support.guard import shop  # noqa: F401

ROUNDS = int(os.environ.get("WIPDECK_TEST_FUZZ_ROUNDS", 800))
# Places where the shell runs a command.
NESTS = [
    *(f"ls {joint} {{}}" for joint in (";", "&&", "||", "|", "&", "\n", "|&", "2>&1 |", "# x\n")),
    *(f"{{}} {joint} pwd" for joint in (";", "&&", "||", "|", "\n")),
    "( {} )",
    "{{ {}; }}",
    "echo $( {} )",
    'echo "a $( {} ) b"',
    "x=$( {} )",
    "cat <( {} )",
    'cat <<< "$( {} )"',
    "if true; then {}; fi",
    "if {}; then ls; else pwd; fi",
    "for n in 1 2; do {}; done",
    "while false; do {}; done",
    "case a in a) {};; esac",
]
NOISE = [*" \t\n\\'\"`$#;&|<>(){}[]*?~=!-/.\r\0é\ud800", "$(", "${", "<<", "\\\n", "EOF", "$'"]
WORDS = "ls cat echo sed awk find xargs git log grep sh -c -n -e cd src README.md for in do done"


@pytest.fixture
def check(shop):  # noqa: F811
    return checker(find_project())


def disguised(chance, word):
    """The same word to a shell."""
    quotings = ["{}", "{}", "{}", "'{}'", '"{}"', "\\{}", "{}''", "{}\\\n''"]
    return "".join(chance.choice(quotings).format(letter) for letter in word)


def nested(chance, command):
    for _ in range(chance.randrange(4)):
        style = chance.random()
        if style < 0.15:
            command = f"sh -c {shlex.quote(command)}"
        elif style < 0.25:
            name = f"E{chance.randrange(10**6)}"
            command = f"( cat <<{name}\nx $( {command} )\n{name}\n)"
        else:
            command = chance.choice(NESTS).format(command)
    return command


def test_no_quoting_or_nesting_gets_a_harmful_command_allowed(check):
    chance = random.Random(1)
    harmful = ["touch x", "cat .env", "cat /etc/hosts", "sort -o x", "git push", "sed -i p x"]
    for _ in range(ROUNDS):
        words = [disguised(chance, word) for word in chance.choice(harmful).split()]
        command = nested(chance, " ".join(words))
        assert check(command).decision != "allow", command


def test_nesting_keeps_a_denial_and_mostly_keeps_an_allow(check):
    chance = random.Random(2)
    for _ in range(ROUNDS // 3):
        command = nested(chance, "git reset --hard")
        assert check(command).decision == "deny", command
    allowed = [check(nested(chance, "git status")).decision == "allow" for _ in range(300)]
    assert sum(allowed) > 270


def test_noise_gets_an_answer_and_never_hides_a_later_command(check):
    chance = random.Random(3)
    pieces = [*NOISE, *(f"{word} " for word in WORDS.split())]
    for _ in range(ROUNDS * 2):
        noise = "".join(chance.choices(pieces, k=chance.randrange(1, 12)))
        assert check(noise).reason
        # Without a quote or a heredoc, nothing can make the last line mere text.
        if not set("'\"") & set(noise) and "<<" not in noise:
            assert check(f"echo {noise} \n\ntouch x").decision != "allow", noise


def test_words_are_split_as_shlex_splits_them():
    chance = random.Random(4)
    compared = 0
    for _ in range(ROUNDS * 2):
        command = "echo " + "".join(chance.choices([*"ab  '\"\\=-{}[]é\t"], k=8))
        script = parse(command)
        if len(script) == 1 and isinstance(script[0], Simple):
            words = ["".join(part.text for part in word) for word in script[0].words]
            assert words == shlex.split(command), command
            compared += 1
    assert compared > ROUNDS // 4

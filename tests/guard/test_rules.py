"""Rules from config. Every command here goes to the guard, and is never run."""

import pytest

from flows.guard import checker
from harness.guard.settings import conflicts, load_policy, save_rules, saved_rules_file
from state.errors import WipdeckError
from state.project import find_project
from state.records import Table
from state.trust import Trust, trust
from tests.support.guard import decide, shop  # noqa: F401

pytestmark = pytest.mark.usefixtures("shop")


def decisions(expected):
    return {command: decide(command) for command in expected}


def test_an_allow_rule_covers_its_own_words_and_nothing_around_them(sandbox):
    sandbox.configure('[guard]\nallow = ["npm test", "pytest *", "git *", "sudo *"]')
    expected = {
        "npm test 2>&1 | tail -5": "allow",
        "cd src && pytest -q *.py": "allow",
        "npm test --watch": "ask",
        "npm test > out": "ask",
        "npm test; touch x": "ask",
        "./npm test": "ask",
        "NODE_OPTIONS=x npm test": "ask",
        "cd .. && npm test": "ask",
        "pytest $(cat README.md)": "ask",
        "pytest --env-file=.env": "ask",
        "git commit": "confirm",
        "git reset --hard": "deny",
        "sudo rm -rf /": "deny",
    }
    assert decisions(expected) == expected


def test_a_deny_rule_finds_its_command_however_it_is_spelled(sandbox):
    sandbox.configure(
        '[guard]\ndeny = ["kubectl delete", "cat * docs/a.md", "npm publish --tag"]\n'
        'confirm = ["terraform apply"]'
    )
    expected = {
        "kubectl -n shop delete pod x": "deny",
        "ls | xargs /opt/kubectl delete": "deny",
        "kubectl get delete": "ask",
        "npm --tag=next publish": "deny",
        "cat README.md ./docs/a.md": "deny",
        "cat docs/*": "deny",
        "find docs -name 'a*' | xargs cat": "ask",
        "cat docs/b.md": "allow",
        "terraform apply -auto-approve": "confirm",
    }
    assert decisions(expected) == expected


def test_a_project_counts_only_while_trusted_and_cannot_lift_a_deny(sandbox):
    sandbox.configure('[guard]\ndeny = ["make deploy"]\nallow = ["make clean"]')
    own = 'checks = ["just test", "cd src && A=1 tox"]\n[guard]\nallow = ["make *"]\n'
    sandbox.write(".wipdeck.toml", own + 'deny = ["make clean"]\n')
    assert {decide("make lint"), decide("just test")} == {"ask"}
    trust(find_project())
    expected = {
        "make lint": "allow",
        "make deploy": "deny",
        "make clean": "deny",
        "just test 2>&1 | tail": "allow",
        "cd src && A=1 tox": "allow",
        "just test --all": "ask",
        "cd src && just test": "ask",
    }
    assert decisions(expected) == expected
    sandbox.write(".wipdeck.toml", own)
    assert decide("make lint") == "ask"


STRICT = """[guard]
enabled = true
inline_scripts = false
allow = ["make *"]
confirm = ["make release"]
deny = ["make clean"]
secrets = ["*.vault"]
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".wipdeck.toml", STRICT + "# a remark"),
        (".wipdeck.toml", ""),
        (".wipdeck.toml", "broken"),
        (".wipdeck/prompts/new.md", ""),
    ],
)
def test_what_a_project_forbade_outlasts_its_trust(sandbox, name, text):
    sandbox.configure("[guard]\nenabled = false\ninline_scripts = true")
    sandbox.write("a.vault", "")
    sandbox.write(".wipdeck.toml", STRICT)
    trust(find_project())
    held = decisions(["make clean", "make release", "cat a.vault", "python3 -c 'print(1)'"])
    assert held["make clean"] == "deny" and "allow" not in held.values()
    sandbox.write(name, text)
    assert decisions(held) == held
    assert decide("make lint") == "ask"


def test_a_trust_that_recorded_no_rules_takes_them_from_the_file(sandbox):
    project = find_project()
    sandbox.write(".wipdeck.toml", STRICT)
    trust(project)
    Table("trust", Trust).update(project.key, "", guard=None)
    assert decide("make clean") == "deny"
    sandbox.write(".wipdeck.toml", "")
    assert decide("make clean") == "deny"


def test_a_trust_that_recorded_no_rules_takes_none_from_a_changed_file(sandbox):
    project = find_project()
    trust(project)
    Table("trust", Trust).update(project.key, "", guard=None)
    sandbox.write(".wipdeck.toml", STRICT)
    assert decide("make clean") == "ask"


def test_users_add_secrets_and_programs(sandbox):
    sandbox.configure(
        '[guard]\nsecrets = ["*.vault", "docs/private/"]\n'
        '[guard.programs.bat]\nflags = "-p"\nvalues = "-l"\n'
        '[guard.programs."jj log"]\noperands = "names"'
    )
    sandbox.write("docs/private/plan.md", "")
    expected = {
        "bat -p -l py src/cart.py": "allow",
        "jj log src": "allow",
        "bat --pager=touch README.md": "ask",
        "bat prod.vault": "ask",
        "cat docs/private/plan.md": "ask",
        "grep -r x docs": "ask",
    }
    assert decisions(expected) == expected


def test_one_setting_turns_it_off(sandbox):
    sandbox.configure("[guard]\nenabled = false")
    assert {decide("ls"), decide("git push"), decide("git reset --hard")} == {"ask"}


def test_a_config_saved_on_windows_reads_like_a_clean_one(sandbox):
    sandbox.configure('\ufeff[guard]\r\n\r\ndeny = ["ls"]\r')
    assert decide("ls") == "deny"


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[guard]\ndeni = ["ls"]', "did you mean `deny`"),
        ('[guard]\ndeny = "ls"', "guard.deny"),
        ('[guard]\ndeny = ["ls \'x"]', "unclosed quote"),
        ('[guard]\nallow = ["ls && make"]', "one command"),
        ('[guard.programs.bat]\nflag = "-p"', "did you mean `flags`"),
        ("[guard", "line 1"),
    ],
)
def test_a_broken_config_is_named_and_never_allows(sandbox, toml, message):
    sandbox.configure(toml)
    verdict = checker(find_project())("ls")
    assert verdict.decision == "confirm"
    assert "config.toml" in verdict.reason
    assert message in verdict.reason


@pytest.mark.parametrize(
    "command", ["npm test | tail && make 'a b'", "rm docs/*.md", "jest -t '*' 'é\"\\[x]'"]
)
def test_the_rules_offered_for_an_ask_allow_it_in_this_project_only(sandbox, command):
    project = find_project()
    save_rules(project, "allow", list(checker(project)(command).rules))
    assert decide(command) == "allow"
    assert decide(f"{command} more") == "ask"
    assert load_policy(find_project(sandbox.home)).allow == []


@pytest.mark.parametrize("command", ["make > out", "cat .env", "git push", "make $(cat x)"])
def test_no_rule_is_offered_where_none_would_help(command):
    assert checker(find_project())(command).rules == ()


def test_saving_keeps_what_the_user_wrote_and_spares_a_broken_file():
    project, path = find_project(), saved_rules_file()
    path.parent.mkdir(parents=True)
    path.write_text("# mine")
    for _ in range(2):
        save_rules(project, "deny", ["make"])
    assert path.read_text().startswith("# mine\n")
    assert path.read_text().count("[[rules]]") == 1
    path.write_text("[[rules")
    with pytest.raises(WipdeckError, match=r"guard\.toml"):
        save_rules(project, "deny", ["make"])
    assert path.read_text() == "[[rules"


def test_an_allow_that_would_defeat_a_deny_is_found(sandbox):
    sandbox.configure(
        'checks = ["make deploy", "make test"]\n[guard]\n'
        'allow = ["npm *", "npm test *", "kubectl del* pod", "git reset *", "git add *"]\n'
        'deny = ["npm publish", "kubectl delete", "make deploy"]'
    )
    assert {(each.allow, each.deny) for each in conflicts(find_project())} == {
        ("npm *", "npm publish"),
        ("kubectl del* pod", "kubectl delete"),
        ("git reset *", "git reset --hard"),
        ("git reset *", "git reset --merge"),
        ("make deploy", "make deploy"),
    }


@pytest.mark.parametrize(
    "glob",
    [
        *("text.py", "*.PY", "util", "util/", "src/util", "/src/util/", "./src/util/text.py"),
        *("**/text.py", "**/src/util", "src/**", "src/util/**/text.py", "{project}/src/util"),
    ],
)
def test_a_secret_counts_however_its_path_is_written(sandbox, glob):
    sandbox.configure(f"[guard]\nsecrets = ['{glob.format(project=sandbox.project)}']")
    assert {decide("cat src/util/text.py"), decide("rg x"), decide("cat links/util/*")} == {"ask"}
    assert decide("grep -r x docs") == "allow"


def test_no_built_in_exception_holds_against_a_users_secret(sandbox):
    sandbox.configure("[guard]\nsecrets = ['.env*', 'credentials']")
    assert {decide("cat .env.example"), decide("cat lib/credentials/store.py")} == {"ask"}


def test_a_rule_copied_from_claude_code_counts(sandbox):
    sandbox.configure(
        "[guard]\ndeny = ['Bash(kubectl delete:*)']\nallow = ['Bash(make:*)', 'Bash(npm test)']"
    )
    commands = ["kubectl delete pod a", "make -j2 all", "npm test", "npm test -u"]
    assert list(map(decide, commands)) == ["deny", "allow", "allow", "ask"]

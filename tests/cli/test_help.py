"""Help is short, and leaves nothing out."""

import re

import pytest

from stickbreak.cli.commands import stickbreak
from stickbreak.cli.help import OPTION_GROUPS


@pytest.fixture(autouse=True)
def narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def test_every_command_is_listed_once_and_in_full(run):
    listing = run("--help").out
    assert sorted(re.findall(r"(?m)^  ([a-z][-a-z]*)  ", listing)) == sorted(stickbreak.commands)
    assert run("--help-all").out == listing
    assert "..." not in listing.partition("\n")[2]


@pytest.mark.parametrize("name", stickbreak.commands)
def test_help_fits_a_screen_and_names_what_the_long_help_explains(run, name):
    short, long = run(f"{name} --help").out, " ".join(run(f"{name} --help-all").out.split())
    assert len(short.splitlines()) <= 32
    for option in stickbreak.commands[name].params:
        if option.param_type_name == "option":
            assert option.opts[-1] in short.split()
            assert option.help[:20] in long


def test_no_group_names_an_option_that_is_gone():
    keywords = {p.name for command in stickbreak.commands.values() for p in command.params}
    assert set(" ".join(OPTION_GROUPS.values()).split()) <= keywords

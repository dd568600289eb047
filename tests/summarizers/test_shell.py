import pytest

from shared_core.summarizers.ledger.shell import command_of


@pytest.mark.parametrize(
    ("script", "effect", "files"),
    [
        ("nl -ba a/b.py | sed -n '1,20p'", "read", ["a/b.py"]),
        ("grep -rn 'x > y.z' src/ 2>/dev/null", "read", ["src/"]),
        ("cd repo && git status", "read", []),
        ("sed -i 's/a/b/' a/b.py", "change", ["a/b.py"]),
        ("cat <<'EOF' > new.py\nrm -rf /\nEOF", "change", None),
        ("find . -name '*.tmp' -delete", "change", None),
        ("git add -A && git commit -m 'show log'", "change", None),
        ("FLAG=1 pytest -q", "run", []),
        ("echo 'never closed", "read", []),
    ],
)
def test_a_command_is_told_by_its_programs(script, effect, files):
    command = command_of(script)
    assert command.effect == effect
    assert files is None or command.files == files


def test_a_long_message_does_not_hide_the_commands_after_it():
    text = command_of(f'git commit -m "{"word " * 200}" && git push').text
    assert text.endswith('…" && git push') and len(text) < 150

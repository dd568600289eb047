import pytest

from shared_core.text.excerpt import error_lines
from shared_core.text.secrets import redact
from shared_core.text.values import values_in


@pytest.mark.parametrize(
    "value",
    [
        *("$2.5 million", "1 250,50 €", "3万5千元", "2.5 mg", "30 minutes", "+44 20 7946 0958"),
        *("DE89 3704 0044 0532 0130 00", r"C:\Users\Ana\My Documents\tax.xlsx"),
    ],
)
def test_a_value_is_taken_whole(value):
    assert [found.text for found in values_in(f"The limit is {value}, I think.")] == [value]


@pytest.mark.parametrize(
    "template", ["Mein Passwort lautet {}", "curl -u ana:{} x", "mysql -u root -p{}", "MAPS_KEY={}"]
)
def test_a_credential_is_known_by_its_place(template):
    assert redact(template.format("K9xLm22qz")) == template.format("K9…")


def test_only_a_number_that_passes_luhns_check_is_a_card():
    assert redact("4111 1111 1111 1111, 4111111111111112") == "4111…, 4111111111111112"


def test_errors_are_found_with_the_frame_that_raised_them():
    errors = ["npm ERR! code 1", "sh: foo: command not found", "Killed", '  File "b.py", line 8, in pay']
    log = ["started", *errors[:3], '  File "a.py", line 1, in run', errors[3], "    pay()", "KeyError: 1"]
    assert error_lines("\n".join(log)) == [*errors, "KeyError: 1"]

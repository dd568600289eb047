import json

import pytest

from shared_core.text.secrets import redact

BODY = "Zq8fT3kLm0Xw7RbN5vHy2JdC"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"use sk-proj-{BODY} here", "use sk-proj… here"),
        (f"ghp_{BODY}{BODY}", "ghp_Zq8…"),
        ("AKIAIOSFODNN7EXAMPLE", "AKIAI…"),
        (f"eyJhbGciOiJIUzI1NiJ9.{BODY}.{BODY}", "eyJhbGc…"),
        (f"Authorization: Bearer {BODY}", "Authorization: Bearer Zq8f…"),
        ("postgres://app:hunter2pw@db/main", "postgres://app:hu…@db/main"),
        ("my password is swordfish", "my password is sw…"),
        ("The password for the router is Tr0ub4dor&3", "The password for the router is Tr…"),
        ("DB_PASSWORD=hunter22 PORT=80", "DB_PASSWORD=hu… PORT=80"),
        (f"AWS_SECRET_ACCESS_KEY={BODY}", "AWS_SECRET_ACCESS_KEY=Zq8f…"),
        (f"the secret key: {BODY}", "the secret key: Zq8f…"),
        ('password: "correct horse battery"', 'password: "corr…"'),
        ("我的密码是abc12345，别忘了", "我的密码是ab…，别忘了"),
        (f"密钥是sk-{BODY}。", "密钥是sk-Zq8…。"),
        (
            f"-----BEGIN PRIVATE KEY-----\n{BODY}\nab==\n-----END PRIVATE KEY-----",
            "-----BEGIN PRIVATE KEY-----…",
        ),
    ],
)
def test_only_a_prefix_of_a_credential_is_left_however_often_it_is_redacted(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "My password is incorrect, and the password reset failed.",
        "max_tokens=4000 and the token limit is 8000",
        '{"next_page_token": "CiAKGjBpNDd2Nmp2", "passengers": 2}',
        "The secret is patience.",
        "See https://example.com:8080/a@b and task-management-system-2",
        "I went shopping at 10 with a pineapple.",
    ],
)
def test_ordinary_text_is_unchanged(text):
    assert redact(text) == text


def test_json_stays_valid():
    text = json.dumps({"api_key": BODY, "nested": json.dumps({"password": BODY}), "user": "ana_1"})
    assert json.loads(redact(text)) == {
        "api_key": "Zq8f…",
        "nested": '{"password": "Zq8f…"}',
        "user": "ana_1",
    }


@pytest.mark.parametrize("name", ["API key", "apiKey", "signing-key", "master key", "license key"])
def test_a_key_is_known_by_its_kind_alone(name):
    assert redact(f"The {name} is {BODY}") == f"The {name} is Zq8f…"

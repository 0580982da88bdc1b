import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypnod.redaction import Redactor

BODY = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b\nc</private> d", "a * d"),
        ("<PRIVATE>a<private>b</private>c</Private>d", "*d"),
        ("a <private>never closed", "a *"),
        ("key AKIA" + "A1" * 8 + ".", "key *."),
        (f"(ghp_{BODY})", "(*)"),
        (f"密钥sk-ant-api03-{BODY}", "密钥*"),
        (f"eyJ{BODY}.eyJ{BODY}.{BODY}", "*"),
        (f"Authorization: Bearer {BODY}", "Authorization: Bearer *"),
        ("postgres://shop:p@ss@db/x", "postgres://shop:*@db/x"),
        ('<private why="x">a</private>', "*"),
        ('password = "correct horse battery"', 'password = "*"'),
        ("password: Xk3,9fjw;Q1zz ok", "password: * ok"),
        ("TOKEN=hunterhunter", "TOKEN=*"),
        ("DB_PASSWORD=hunter22 ok", "DB_PASSWORD=* ok"),
        ('{"api_key": "abcdefgh"}', '{"api_key": "*"}'),
        ("-----BEGIN RSA PRIVATE" + " KEY-----\nabc\n-----END RSA PRIVATE KEY----- x", "* x"),
    ],
)
def test_redacted(text, expected):
    redactor = Redactor()
    assert (redactor.text(text), redactor.count) == (expected.replace("*", "[REDACTED]"), 1)


@pytest.mark.parametrize(
    "text",
    [
        "The password: required on every form",
        "max_tokens=100000 and task-management-dashboard-redesign-2024",
        "use sk-learn-compatible-estimator-wrappers",
        "commit 3f9a1c27be04d5f6a8b1c2d3e4f5a6b7c8d9e0f1",
        "http://localhost:8080/users/@me and git@example.org:shop",
        "password=$DB_PASSWORD_2 is read from the vault",
        "http://localhost:8080?email=ann@example.org",
        "api_key = load_key2(path) and eos_token = tokenizer2.vocab[50256]",
        "a stray </private> tag",
    ],
)
def test_left_alone(text):
    assert Redactor().text(text) == text


def test_metadata_is_redacted_by_value_and_by_name():
    value = {"password": 44714471, "list": [{"x": "<private>y</private>"}], "tokens": "12"}
    assert Redactor().value(value) == {
        "password": "[REDACTED]",
        "list": [{"x": "[REDACTED]"}],
        "tokens": "12",
    }


PIECES = ["<private>", "</private>", "password=", "a1b2c3d4", " ", "://u:", "@", '"', "ghp_", BODY]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_redacting_twice_changes_nothing_more(text):
    once = Redactor().text(text)
    assert Redactor().text(once) == once


@pytest.mark.parametrize(
    "command",
    [
        "docker login --password {}",
        "mysql -u root -p{} shop",
        "curl -u admin:{} localhost",
        "redis-cli -h db -a '{}'",
        "aws configure set aws_secret_access_key {}",
    ],
)
def test_secrets_in_commands(command):
    assert "Hj7kLm9" not in Redactor().text(command.format("Hj7kLm9"))
    harmless = "docker run -u 1000:1000 -p8080:80; use the --password option"
    assert Redactor().text(harmless) == harmless

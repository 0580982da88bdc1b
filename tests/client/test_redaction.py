import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypnod._contract.redaction import Redactor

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
PIECES += ["<private key>", "the password is ", "Authorization: ", "Token ", "DB_PASS=", "."]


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


# The secret stands between the angle quotes, and ~~ for a random string.
@pytest.mark.parametrize(
    "marked",
    [
        "export DB_PASS=‹swordfish› && make",
        "SMTP_PASS='‹two words›'",
        "MYSQL_PWD=‹Xk3(9fjw›",
        "PGPASSWORD=‹swordfish› psql",
        "DB_PASS=‹super_secret›",
        "DB_PASS=‹my.old.dog›",
        "GRAFANA_PW=‹tulips›",
        "SECRET_KEY_BASE=‹~~›",
        "STRIPE_KEY=‹~~›",
        "DB_PASSWORD=‹$ecr3t!x›",
        "TOKEN=‹" + "~~" * 20 + "› ok",
        "POSTGRES_PASSWORD: ‹swordfish›",
        "dbPass: '‹swordfish›',",
        "password: ‹Summer2024›",
        "password: ‹Blue7Horse›",
        "password = ‹hunter22›",
        "**Password:** ‹Tr!ub@dor›",
        "API key: ‹~~›",
        "PIN: ‹4471›",
        'password: str = "‹swordfish›"',
        'os.environ["API_KEY"] = "‹abcdefgh›"',
        r"{\"password\": \"‹swordfish›\"}",
        "Server=db;Password=‹swordfish›;Encrypt=true",
        "https://example.org/a?token=‹ab12cd34›&page=2",
        "https://example.org/a?sv=1&sig=‹~~›",
        "https://‹~~›@example.org/shop.git",
        "https://hooks.slack.com/services/‹T01/B02/~~› posts",
        "https://discord.com/api/webhooks/‹123456/~~›",
        "https://acme.webhook.office.com/webhookb2/‹a-1@b-2/IncomingWebhook/~~›",
        "https://chat.example.org/hooks/‹~~›",
        "https://api.telegram.org/‹bot123456789:AA~~›/getMe",
        "curl -H 'Authorization: Token ‹9944b091›' localhost",
        "Authorization: Basic ‹dXNlcjpwYXNz›",
        "authorization: SSWS ‹~~›",
        "Authorization: ‹~~› is the header",
        '{"Authorization": "ApiKey ‹abcdefgh›"}',
        'Proxy-Authorization: Digest ‹username="ann", response="6629fae4"›',
        "Authorization: AWS4-HMAC-SHA256 ‹Credential=a/b, SignedHeaders=host;date, Signature=fe5f›",
        "X-Api-Key: ‹~~›",
        "Cookie: ‹theme=dark; sid=~~›",
        *[f"use ‹{prefix}~~›." for prefix in ("gsk_", "xai-", "whsec_", "shpat_", "hvs.", "ya29.")],
        "‹SG.~~.~~›",
        "the admin password is ‹hunter22›, so log in",
        "The wifi password is ‹swordfish›.",
        "the password for the staging db is ‹Tr0ub4dor&3› now",
        "my password is “‹open sesame›”",
        "Her passphrase is ‹correct horse battery staple›.",
        "The password was changed to ‹Kiwi-77›",
        "set the password to ‹Kiwi-77›",
        "log in with password ‹hunter22›",
        "the admin password is ‹marmalade› on staging",
        "The wifi password is ‹sunflower-meadow›",
        "db:\n  password: ‹marmalade›\n  port: 1",
        "DB_PASS = ‹letmein›",
        "<password>‹Kiwi77x›</password>",
        "Authorization: Custom ‹qwertyuiopasdfghjk›",
        "authorization:Bearer ‹abc.def.ghi›",
        "My PIN is ‹4471›.",
        "our API key is ‹~~›",
        "Das Passwort ist ‹Sommer24›",
        "密码是‹hunter22›",
        "CREATE USER a IDENTIFIED BY '‹swordfish›';",
        "a ‹<private note>b</private>› c",
        "‹<private>the <private key> file</private>› c",
        "the <private key> and ‹<private>b</private>› c",
    ],
)
def test_only_the_secret_goes(marked):
    before, secret, after = marked.replace("~~", BODY).replace("›", "‹").split("‹")
    once = Redactor().text(before + secret + after)
    assert once == f"{before}[REDACTED]{after}"
    again = Redactor()
    assert (again.text(once), again.count) == (once, 0)


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token()",
        "TOKEN=get_token()",
        'API_KEY=os.environ["API_KEY"]',
        "SECRET_KEY=settings.SECRET_KEY",
        "connect(password=password, token=token2, api_key=key)",
        "password = form.password1",
        "const token = process.env.S3_TOKEN;",
        "secret = base64.b64decode(raw)",
        "password = new_password2",
        "password: Argon2Hash",
        "secret: Ed25519PrivateKey,",
        "token: Option<OAuth2Token>",
        "password: Vec<u8>,",
        "api_key: Uint8Array;",
        "if password == other2: pass",
        'input("Password: ") or input("Again: ")',
        'pad_token = "[PAD]"',
        '"password": "Enter your password"',
        "PWD=/home/ann2 BYPASS=always FIRST_PASS=true LED_PIN=13 MAX_TOKEN=4096",
        "PRIMARY_KEY=id2 cache_key=user1234 key=lambda",
        "DB_PASS=$(cat file) TOKEN=${{ secrets.T1 }} PASSWORD=/run/secrets/db1",
        "postgres://shop:${DB_PASS}@db/x",
        "Authorization: Bearer $TOKEN, or Authorization: Bearer <token>",
        "Authorization: required for all routes",
        "Authorization: Basic authentication is off",
        'headers = {"Authorization": f"Bearer {token}"}',
        "https://example.org/docs/hooks/use-sync-external-store",
        "re_compile_the_pattern_for_version2 and secret_santa_participants_2024",
        "put the <private key> file in /etc, then restart",
        "The file starts with -----BEGIN PRIVATE" + " KEY-----, and is read at the start",
        "api(token=token).get(page=2) or f(a, passwd=None):",
        'fail("no authorization", reason="expired")',
        "token: Jwt2Claims, api_key: ApiKeyV2, password = hash_v2",
        "password: required\npassword: hashed\npassword: varchar\nfirst pass: 2024ms",
        "The password is part of the address. The password is somewhere in the wiki",
        "NO_TOKEN: bool = False",
        "fn load() -> PKey<Private> { todo!() }",
        "wrap it in `<private>` and `</private>` tags",
        "The password is wrong. The password is required, and the password is stored in the vault.",
        "The password is 12 characters long, the token is base64-encoded",
        "The password is case-sensitive.",
        "The password is hashed using bcrypt everywhere",
        "The secret is butter. Pin numpy to 1.26 and pin 2.4.1 too",
        "The password reset page is 404 since Monday",
    ],
)
def test_code_and_prose_stay(text):
    assert Redactor().text(text) == text


def test_fields_by_name():
    hidden = {"DB_PASS": "tulips", "Authorization": "Token 9944b091", "token": BODY}
    kept = {"token": "comma", "next_page_token": BODY, "key": BODY, "pass": 2, "bypass": "a1b2c3"}
    assert Redactor().value(hidden) == dict.fromkeys(hidden, "[REDACTED]")
    assert Redactor().value(kept) == kept


@pytest.mark.parametrize(
    "piece",
    [
        *("key=", 'token="', "password is ", "password for ", "Authorization: a b=", "://a:"),
        *("<private a>", "sk-", "re_", "a", " -u ", "cookie:a=", "/hooks/", "token:a.", "pw=A("),
        "password: " + "AB" * 60 + " ",
    ],
)
def test_time_grows_with_the_text_and_no_faster(piece):
    def seconds(size):
        started = time.process_time()
        Redactor().text(piece * (size // len(piece)))
        return time.process_time() - started

    assert seconds(80_000) < 25 * seconds(10_000) + 0.1

import pytest

from stillroom.model.claims import Claim, Window
from stillroom.remember.echo import closing, opening
from stillroom.remember.quality import refusal
from stillroom.remember.secrets import secret_spans
from tests.support.fact_cases import turns_of

SAID = "I keep bees."


def verdict(message=SAID, *earlier, **changes):
    turns = turns_of([*earlier, message])
    fields = {"quote": SAID, "text": "Keeps bees.", "type": "profile", "importance": 0.5} | changes
    claim = Claim.model_construct(message_id=turns[-1].id, subject="user", predicate="does", value="bee", **fields)
    return refusal(claim, turns[-1], Window(turns, frozenset({turns[-1].id})))


def test_a_sound_claim_passes():
    assert verdict() is None


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"quote": "I keep wasps."}, "no_quote"),
        ({"quote": " "}, "no_quote"),
        ({"type": "gossip"}, "type"),
        ({"text": "12345"}, "length"),
        ({"text": "Keeps bees. " * 40}, "length"),
        ({"importance": 0.1}, "importance"),
        ({"importance": float("nan")}, "importance"),
        ({"text": "Keeps bees, and the password is Hive-2291x."}, "secret"),
    ],
)
def test_a_flawed_claim_is_refused_with_its_reason(changes, reason):
    assert verdict(**changes) == reason


@pytest.mark.parametrize("message", [{"remember": False}, {"role": "system"}, {"role": "tool"}])
def test_only_a_memorable_message_is_a_source(message):
    assert verdict({"content": SAID} | message) == "source"


def test_a_quote_from_our_own_context_block_is_an_echo_unless_it_is_also_said():
    block = f"{opening('memories')}\n{SAID}\n{closing('memories')}"
    assert verdict(block) == "echo"
    assert verdict(f"{block}\n{SAID}") is None


def test_a_secret_from_an_earlier_turn_cannot_ride_in_a_later_fact():
    assert verdict(SAID, "My password is Hive-2291x", text="Keeps bees and likes Hive-2291x.") == "secret"


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("My database password is {}.", "Tr0ub4dor&3"),
        ("my wifi password's {} btw", "marmalade"),
        ("{} is my password", "hunter2000"),
        ("The passphrase is {}.", "correct horse battery staple"),
        ("My PIN is {}", "7731"),
        ("the code for the door is {}", "48213"),
        ("Pay with {} please", "4111 1111 1111 1111"),
        ("export OPENAI_API_KEY={}", "sk-" + "a1B2" * 8),
        ("use {} for the repo", "ghp_" + "a1B2" * 9),
        ("postgres://app:{}@db.example/app", "s3cr3t"),
        ("Authorization: Bearer {}", "abc123def456ghi"),
        ("我家的无线密码是{}，别告诉别人", "Hq7vn2Lx"),
        ("银行卡密码改成{}了", "604918"),
        ("邮箱密碼是{}。", "marmalade"),
        ("我的PIN码是{}", "7731"),
        ("パスワードは{}です", "kiln2291x"),
        ("비밀번호는 {}입니다", "kiln2291x"),
        ("Мой пароль от почты {}, запомни", "Hq7vn2Lx"),
        ("A minha senha é {}.", "Hq7vn2Lx"),
        ("Das Kennwort fürs WLAN lautet {}", "Hq7vn2Lx"),
        ("The NAS login is admin / {}", "Hq7vn2Lx"),
        ("the printer's login is root/{}.", "marmalade"),
        ("I sign in with ana@example.org and {} there", "Hq7vn2Lx"),
        ("You can log in as ines, {}", "kiln2291!"),
        ("staging creds are ines | {}", "Hq7vn2Lx"),
        ("use {} for the feed", "zq_live_" + "8fKq2LmX9vTb4RwZ7nHc3JdP"),
        ("it is {} I think", "kiln-" + "x7k2m9q4w8e1r5t3y6u0p2z4"),
        ("这个是{}别外传", "QmXvRtLpZwKdHsNbYcFgJtWq"),
        ("we got {} from them", "acme_" + "9f8e7d6c" * 4),
        ("My SSN is {}.", "078-05-1120"),
        ("here: {}", "-----BEGIN PRIVATE KEY-----\n" + "QUJD" * 12 + "\n-----END PRIVATE KEY-----"),
    ],
)
def test_a_secret_is_found_and_its_sentence_is_left(text, secret):
    said = text.format(secret)
    assert [said[start:end] for start, end in secret_spans(said)] == [secret]


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password again.",
        "My password is too short.",
        "Passwords are hashed with argon2id.",
        "The key is to practise daily.",
        "The token limit is 4096.",
        "My order number is 4111111111111111.",
        'password = os.environ["DB_PASSWORD"]',
        "我忘记密码了，明天3点去银行。",
        "Mein Passwort ist zu kurz.",
        "The login is slow/broken on Safari.",
        "We log in with Google and OAuth2.",
        "Fixed in 3ad9d3f5c9e1b7a24d6f8c0e9b1a3d5f7c9e2b4a.",
        "The run is 550e8400-e29b-41d4-a716-446655440000.",
        "Call getUserAccountByIdV2AsyncHandler in src/components/UserProfile2/AvatarV3.",
        "My notes are at https://docs.example.com/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74/edit.",
        "We run Meta-Llama-3-70B-Instruct-Q4_K_M on x86_64-unknown-linux-gnu.",
        "My tracking number is 1Z9A9B9C1D0E2F3456784.",
        "My phone number is 0161 496 0000.",
    ],
)
def test_talk_about_secrets_is_no_secret(text):
    assert secret_spans(text) == []

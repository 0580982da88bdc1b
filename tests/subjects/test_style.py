import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypnod
from hypnod_daemon.subjects.style.built_in import EXAMPLES
from hypnod_daemon.subjects.style.prose import fingerprint_of, without_code


def matches(h, text, **options):
    return [each.match for each in h.style.audit(text, **options).detections]


def test_an_audit_gives_positions_and_hints(h):
    text = "Café 🎉\nWe did it in order to DELVE deeper."
    first, second = h.style.audit(text).detections
    assert (text[first.start : first.end], first.line, first.column) == ("in order to", 2, 11)
    assert (first.hint, first.pattern.category, second.match) == ('Use "to".', "verbosity", "DELVE")


def test_each_built_in_pattern_finds_its_example(h):
    found = h.style.audit("\n".join(EXAMPLES.values())).detections
    assert [each.pattern.id for each in found] == list(EXAMPLES)


def test_phrases_are_whole_words_and_code_is_left_alone(h):
    for phrase in ("cat (big)", "été", "don't", "总而言之"):
        h.style.add(phrase)
    assert matches(h, "concat (big), CAT\n(big), l'ÉTÉ, étés, don’t, 那么总而言之好") == [
        "CAT\n(big)",
        "ÉTÉ",
        "don’t",
        "总而言之",
    ]
    assert matches(h, "`delve`\n- ```py\ndelve\n```sh\n~~~\ndelve\n```\ndelving\n~~~\ndelve") == [
        "delving"
    ]


def test_wrapped_lines_and_overlapping_patterns(h):
    h.style.add("leverage")
    assert matches(h, "in order\nto leverage") == ["in order\nto", "leverage"]


def test_a_models_own_patterns_and_its_profile(h):
    h.style.add(r"synerg\w+", is_expression=True, model="b")
    assert matches(h, "Synergy!", model="a") == matches(h, "Synergy!") == []
    assert matches(h, "Synergy, synergies, delve", model="b", session="s")
    h.style.score("Fine.", model="b")
    (profile,) = h.style.stats()
    assert (profile.model, profile.hits, profile.scores) == ("b", 3, 1)
    assert [(each.hits, each.sessions) for each in profile.patterns] == [(2, 1), (1, 1)]


def test_the_fifth_false_positive_switches_a_pattern_off(h, fresh):
    assert [h.style.false_positive("delve").active for _ in range(5)] == [True] * 4 + [False]
    assert matches(h, "delve") == [] and matches(fresh(), "delve")
    assert "delve" in {each.id for each in h.style.list(include_inactive=True)} - {
        p.id for p in h.style.list()
    }


@pytest.mark.parametrize(
    "expression", ["(", r"(a)\1", "(?=a)", "a*", "(a{1000}){1000}", r"\pL{900}"]
)
def test_a_bad_expression_is_refused(h, expression):
    with pytest.raises(hypnod.InvalidArgument) as refusal:
        h.style.add(expression, is_expression=True)
    assert refusal.value.reason == "BAD_PATTERN"


def test_no_expression_stalls_a_scan(h, start):
    h.style.add("(a+)+$", is_expression=True)
    assert matches(h, "a" * 5000 + "!") == []
    h.style.add("x")
    assert "1,000 hits" in h.style.audit("x " * 2000).degraded
    hurried = start({"style": {"max_scan_seconds": 1e-9}}).client()
    assert "max_scan_seconds" in hurried.style.audit("delve").degraded


def test_the_fingerprint_and_score(h):
    text = "The bug was fixed. Is it really gone?\n\nYes it is gone for good now."
    score = h.style.score(text)
    assert tuple(fingerprint_of(text)) == pytest.approx(
        (5, 2, 12 / 15, 7.5, 1 / 3, 1000 / 15, 1000 / 15)
    )
    parts = (
        score.lexical_diversity,
        score.structural_variation,
        score.voice,
        score.pattern_absence,
    )
    assert parts == pytest.approx((20, 11.6, 0, 20))
    assert (score.total, score.verdict, score.meaning_kept) == (64.5, "retry", None)
    kept = [h.style.score(text, original).meaning_kept for original in (text, "Otters eat fish.")]
    assert kept[0] == pytest.approx(20, abs=0.01) and kept[1] < 5


@pytest.mark.parametrize(
    "text", ["", " \n", "Done", "?!", "```\ncode", "我们修复了错误。测试通过了吗？是的。"]
)
def test_odd_texts_get_sane_scores(h, text):
    score = h.style.score(text)
    assert 40 <= score.total <= 100 and (score.verdict != "pass" or any(map(str.isalpha, text[:1])))


@given(st.text("a `~\n.?é", max_size=60))
def test_masking_code_keeps_every_position(text):
    masked = without_code(text)
    assert all(kept in (was, "\ufffc") for kept, was in zip(masked, text, strict=True))

import pytest

from hypnod_daemon.engine.search.languages import guess
from tests.support import texts

RUSSIAN = [
    "Запасной ключ лежит у соседки",
    "Мусор вывозят по вторникам и пятницам",
    "Пароль от домашней сети записан на холодильнике",
    "Кота нужно кормить два раза в день",
]


@pytest.mark.parametrize(
    ("note", "query"),
    [
        ("Запасной ключ лежит у соседки", "соседка"),
        ("Die Rechnungen liegen im blauen Ordner", "Rechnung"),
        ("Las facturas se pagan el lunes", "¿Cuándo hay que pagar la factura?"),
        ("Les chevaux sont dans le pré du voisin", "cheval"),
        ("Le fatture sono nel cassetto della cucina", "fattura"),
        ("De fietsen staan in de schuur", "fiets"),
    ],
)
def test_an_inflected_form_is_found_first_and_is_not_weak(h, note, query):
    h.remember_many({"text": text} for text in {note, *RUSSIAN, "The bins go out on Monday"})
    hit = h.recall(query)[0]
    assert (hit.memory.text, hit.weak) == (note, False)


@pytest.mark.parametrize(
    ("notes", "query"),
    [
        (RUSSIAN, "Как образуются ледники в горах?"),
        (["Der Müll wird am Dienstag abgeholt"], "Wie wird der Gletscher am Berg gebildet?"),
        (["ゴミは火曜日に出します", "鍵は隣の人が持っています"], "氷河はどうやってできますか"),
    ],
)
def test_a_models_score_is_no_support_for_text_that_it_cannot_read(h, notes, query):
    h.remember_many({"text": text} for text in notes)
    assert all(hit.weak for hit in h.recall(query))
    assert h.context(query).text == ""


def test_status_suggests_the_multilingual_model_where_it_is_needed(h):
    h.remember("The bins go out on Monday")
    assert h.status().suggestions == []
    h.remember_many({"text": text} for text in RUSSIAN)
    (suggestion,) = h.status().suggestions
    assert 'model.name = "multilingual"' in suggestion


def test_the_multilingual_model_recalls_by_meaning_across_languages(start):
    h = start({"model": {"name": "multilingual"}}).client(timeout=600)
    h.remember_many({"text": text} for text in RUSSIAN)
    h.admin.wait_indexed()
    for query in ("Как часто давать еду питомцу?", "How often is the cat fed?"):
        assert texts(h.recall(query))[0] == RUSSIAN[3]
    assert not h.recall("How often is the cat fed?")[0].weak
    assert h.status().suggestions == []


@pytest.mark.parametrize(
    "text",
    [
        "I have to go now",
        "La Jolla office",
        "see /de/la/os/index.py",
        "Café Zoë opens at nine",
        "a cat",
        "Releases go out on Tuesdays",
        "7",
    ],
)
def test_english_and_code_are_not_taken_for_another_language(text):
    assert guess(text).certain == "en"

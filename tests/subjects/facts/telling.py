"""Tells a namespace things on numbered days, and reads back what it made of them."""

from datetime import UTC, datetime, timedelta

BERLIN, LISBON, OSLO = (f"I live in {city}." for city in ("Berlin", "Lisbon", "Oslo"))
PEANUTS = "I'm allergic to peanuts."


def day(number):
    return datetime(2024, 3, 1, 12, tzinfo=UTC) + timedelta(days=number)


def say(h, text, on=0, author="user", **more):
    return h.remember(text, "message", at=day(on), author=author, **more)


def moved(h):
    """Berlin and then Lisbon, slept over. Gives the two memories."""
    old, new = say(h, BERLIN, 0), say(h, LISBON, 10)
    h.consolidate()
    return old, new


def standing(h, **options):
    return sorted(fact.text for fact in h.facts.list(**options))


def fact(h, text):
    (found,) = (each for each in h.facts.list(history=True) if each.text == text)
    return found


def homes(h, **options):
    return sorted(each.target for each in h.graph.relations(**options) if each.type == "lives_in")


def profile_file(daemon):
    return "".join(file.read_text() for file in daemon.home.rglob("profile.md"))


def lines_of(h):
    return [line for page in h.transfer.export() for line in page.lines.splitlines()]

"""What an agent gets back from months of chat with one person."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import texts

SMALL_TALK = [
    ("How long do I boil an egg?", "Seven minutes gives a jammy yolk."),
    ("The bus was late again and I missed the start of choir.", "That is annoying."),
    ("I repotted the fern on Sunday. It looks much happier.", "Ferns like a bit of room."),
    ("What is the capital of Peru?", "Lima."),
    ("My cousin Ines is visiting from Porto in June.", "How lovely. Any plans?"),
    ("I finally finished the thousand-piece puzzle of the lighthouse.", "Well done!"),
    ("Can you explain compound interest?", "You earn interest on your interest."),
    ("It rained all week, so I stayed in and baked scones.", "A good use of the weather."),
    ("My knee is sore after the hill walk.", "Rest it, and try some ice."),
    ("I bought a new kettle, the old one leaked.", "May it last for years."),
]


class Chat:
    def __init__(self, h):
        self.h = h
        self.day = datetime(2025, 1, 6, 9, tzinfo=UTC)

    def session(self, *turns):
        """The user and the assistant take turns, unless a turn is an (author, text)."""
        self.day += timedelta(days=3)
        said = [
            turn if isinstance(turn, tuple) else (("user", "assistant")[n % 2], turn)
            for n, turn in enumerate(turns)
        ]
        return self.h.remember_many(
            {
                "text": text,
                "kind": "message",
                "author": author,
                "session": self.day.isoformat(),
                "at": self.day + timedelta(minutes=n),
            }
            for n, (author, text) in enumerate(said)
        )

    def small_talk(self):
        for turns in SMALL_TALK:
            self.session(*turns)

    def lines(self, query, budget=300):
        return self.h.context(query, budget, touch=False, time_zone="UTC").text.splitlines()[2:-1]


@pytest.fixture
def chat(h):
    chat = Chat(h)
    chat.small_talk()
    return chat


def position(lines, words):
    return next(number for number, line in enumerate(lines) if words in line)


def test_a_fact_outranks_earlier_askings_of_the_same_question(chat):
    fact = "Preview builds are served from the host larkspur, on port 8431"
    chat.session(fact)
    askings = [
        "Which port are preview builds served on?",
        "what port is the preview build on",
        "Remind me of the port for preview builds",
        "I forgot the port for the preview builds",
        "preview builds: which port?",
        "Sorry. What's the port of the preview host again?",
        "Tell me the port that preview builds use",
    ]
    chat.session(*(("user", asking) for asking in askings))
    query = "On which port are the preview builds?"
    assert texts(hit for hit in chat.h.recall(query) if not hit.weak) == [fact]
    shown = "\n".join(chat.lines(query))
    assert fact in shown and not any(asking in shown for asking in askings)
    assert askings[0] in "\n".join(chat.lines("What did I ask about preview builds?"))


def test_a_correction_outranks_the_old_value_and_its_echoes(chat):
    chat.session("The stock export runs at 02:00", "Noted: the stock export runs at 02:00.")
    for wording in ("runs at", "is scheduled for", "starts at", "will run at"):
        chat.session("Anything tonight?", f"The stock export {wording} 02:00.")
    chat.session("No, that's wrong. We moved the stock export to 05:30 last week")
    query = "When does the stock export run?"
    assert "05:30" in chat.h.recall(query)[0].memory.text
    shown = "\n".join(chat.lines(query))
    assert "05:30" in shown and "02:00" not in shown
    assert "02:00" in "\n".join(chat.lines("When did the stock export run before?"))


@pytest.mark.parametrize("apart", [False, True])
def test_a_reversal_is_shown_with_what_it_reverses(chat, apart):
    if apart:
        chat.session("Keep a 10% restocking fee", "Understood.")
        chat.session("Legal says no. Scrap that")
    else:
        chat.session("Keep a 10% restocking fee", "Understood.", "Legal says no. Scrap that")
    lines = chat.lines("What is our restocking policy?", 80)
    assert position(lines, "10% restocking fee") < position(lines, "Scrap that")


def test_an_old_value_is_never_shown_without_its_change(chat):
    chat.session("Our orders database is MySQL, on the small server.")
    chat.small_talk()
    chat.session("Big weekend. We moved off MySQL and onto Postgres.")
    for budget in range(30, 200, 10):
        shown = "\n".join(chat.lines("Which database holds the orders?", budget))
        assert "small server" not in shown or shown.index("small server") < shown.index("Postgres")
    assert "small server" in shown


def test_a_fact_told_in_passing_is_found_and_cut_out(chat):
    chat.session(
        "Sorry for the slow reply, the week has been mad and the boiler man never came. "
        "The neighbours are having their roof done and the noise starts at seven. "
        "Biscuit has been sick again. He's a beagle. "
        "Anyway, could you look over the letter to the council about the parking permits?"
    )
    (line,) = (line for line in chat.lines("What breed is my dog?", 150) if "beagle" in line)
    assert "user: " in line and "Biscuit" in line and "boiler" not in line


@pytest.mark.parametrize(
    ("asked", "reply", "query"),
    [
        ("The Crown in Ely, or the Swan in Lavenham?", "The second one", "Crown or Swan?"),
        ("Do you have a regular day for swimming?", "yes, Tuesdays", "When do I swim?"),
        ("Names for the boat: Tern, Petrel or Auk.", "middle one", "What did I name the boat?"),
    ],
)
def test_a_short_reply_is_found_by_its_question_and_shown_with_it(chat, asked, reply, query):
    chat.session("Help me decide something.", asked, reply)
    assert reply in texts(chat.h.recall(query, 3))
    lines = chat.lines(query)
    assert lines[position(lines, asked) + 1] == f"- user: {reply}"


def test_what_the_assistant_said_is_found_when_it_is_asked_for(chat):
    chat.session("I love novels about the sea.", "Then try The Sea, The Sea by Iris Murdoch.")
    query = "Which novel about the sea did you recommend?"
    assert chat.h.recall(query)[0].memory.author == "assistant"
    assert any("assistant: Then try The Sea" in line for line in chat.lines(query))


def test_a_request_for_a_suggestion_gets_the_persons_tastes(chat):
    chat.session("I can't stand Tom Cruise, and I love anything by Miyazaki.")
    assert any("Miyazaki" in line for line in chat.lines("suggest a film", 100))


def test_repeats_take_one_place_unless_their_figures_are_asked_for(chat):
    for day in range(30):
        chat.session(f"The nightly backup finished with {900 + day} files.")
    chat.session("Backups go to the bucket in Dublin.")
    lines = chat.lines("Where does the nightly backup go?")
    (repeat,) = (line for line in lines if "finished with" in line)
    assert "929 files" in repeat and "30 alike" in repeat
    assert any("Dublin" in line for line in lines)
    assert sum("finished" in line for line in chat.lines("How many files did backups have?")) > 3
    assert any("907 files" in line for line in chat.lines("the backup with 907 files"))


def test_a_flood_of_repeats_keeps_nothing_off_the_shortlist(start):
    h = start({"recall": {"shortlist": 10}}).client()
    h.remember_many({"text": f"Backup job {n} ran, the backup is fine"} for n in range(900))
    h.remember("Every backup goes to the bucket in Dublin, and stays there for a year or so")
    shown = h.context("backup", 100).text
    assert "Dublin" in shown and "job 899" in shown


def test_a_question_is_found_in_pages_of_pasted_text(chat):
    chat.session("My bike lock's combination is 4417.")
    log = "".join(f"12:00:{n:02} worker {n} fetched page {n * 7} of the feed\n" for n in range(60))
    for prompt in ("{log}\n{ask}", "{ask}\n\n{log}", "{log}\n{ask}\n\n{log}"):
        query = prompt.format(log=log, ask="What is my bike lock's combination?")
        hit = chat.h.recall(query)[0]
        assert "4417" in hit.memory.text and not hit.weak


def test_a_prompt_that_asks_for_nothing_gets_nothing(h):
    notes = ["Continue the import if it is ok", "The logo looks good", "Try again after a 429"]
    h.remember_many({"text": text} for text in [*notes, "Gift cards never expire"])
    for prompt in ("ok continue", "looks good, thanks", "try again"):
        assert h.context(prompt).text == ""
        assert all(hit.weak for hit in h.recall(prompt))
    assert "never expire" in h.context("gift cards?").text


def test_an_off_topic_question_gets_nothing(chat):
    assert chat.lines("How do glaciers carve valleys?") == []


def test_a_hit_without_the_sort_of_answer_that_is_asked_for_is_weak(chat):
    chat.session("The landlord came round to look at the shower.")
    assert all(hit.weak for hit in chat.h.recall("What is my landlord's name?"))
    chat.session("The landlord, Mr Oyelaran, fixed the shower.")
    assert texts(hit for hit in chat.h.recall("What is my landlord's name?") if not hit.weak) == [
        "The landlord, Mr Oyelaran, fixed the shower."
    ]


@pytest.mark.parametrize("as_sent", [str, json.dumps, lambda block: block.replace("\n", "\n> ")])
def test_a_block_that_comes_back_is_not_stored_again(h, as_sent):
    fact = h.remember("The safe's code is kept behind the Vermeer")
    block = h.context("where is the safe's code?").text
    h.remember(f"{as_sent(block)}\nWhen does the ferry leave?", "message", author="user")
    h.forget(fact.id)
    assert "ferry" in h.recall("When does the ferry leave?")[0].memory.text
    assert not any("Vermeer" in text for text in texts(h.recall("safe code Vermeer")))


def test_a_filter_holds_for_the_turns_that_come_with_a_hit(chat):
    chat.session("Help me decide.", "Is it the secret cabin, or the coast?", "The second one")
    assert "secret" not in chat.h.context("cabin or coast?", author="user").text


def test_a_value_that_changes_back_is_the_last_one_shown(h):
    for hour in (9, 10, 9):
        h.remember(f"The standup is at {hour}:30")
    for query in ("standup", "What time is the standup?"):
        assert "9:30" in h.context(query).text.splitlines()[-2]


@pytest.mark.parametrize(
    ("notes", "query"),
    [
        (["PAY-4412 is blocked", "PAY-5100 is blocked"], "Which tickets are blocked?"),
        (["Port 443 is open", "Port 22 is open"], "open ports"),
        (["April is my niece", "June is my niece"], "Who is my niece?"),
        (["Run the linker with -v", "Run the linker with -V"], "run the linker"),
        (["The parser is written in C++", "The parser is written in C#"], "parser"),
    ],
)
def test_notes_that_differ_in_what_is_asked_are_no_repeats(h, notes, query):
    h.remember_many({"text": text} for text in notes)
    assert all(text in h.context(query).text for text in notes)


@pytest.mark.parametrize(
    ("said", "correction", "query"),
    [
        (("user", "Mia's birthday is 4 May"), "Correction: Leo's birthday is 9 June", "birthdays"),
        (("Ann", "My badge number is 4471"), "Correction: my badge number is 9902", "badge number"),
        (("user", "We fly from Gatwick at 09:15"), "Correction: we fly at 10:40", "our flight"),
    ],
)
def test_a_correction_hides_nothing_that_still_holds(chat, said, correction, query):
    chat.session(said, ("user", correction))
    assert said[1] in "\n".join(chat.lines(query))


@pytest.mark.parametrize(
    ("turns", "query"),
    [
        (("Deploy version 2.4 to staging.", "The deploy of 2.4 failed."), "the 2.4 deploy"),
        (("The database will be Postgres or MySQL.", "Use Postgres."), "Postgres or MySQL?"),
    ],
)
def test_an_assistants_news_is_no_echo(chat, turns, query):
    chat.session(*turns)
    assert turns[1] in "\n".join(chat.lines(query))


def test_a_retraction_follows_the_request_that_it_takes_back(chat):
    chat.session("My rent is 900.", "Noted.", "Can you book a table?", "For when?", "Scrap that")
    lines = chat.lines("How much is my rent?")
    assert "book a table" in lines[position(lines, "Scrap that") - 1]


def test_a_slip_is_quoted_with_its_correction(chat):
    chatter = "The weather has been awful and the gutters are overflowing again. " * 4
    chat.session(f"{chatter}The piano recital is on Friday. Sorry, I meant Saturday. {chatter}")
    assert "Saturday" in "\n".join(chat.lines("When is the piano recital?", 120))


@pytest.mark.parametrize(
    "prompt",
    [
        "My bike lock has seized and will not take its combination. " * 9 + "\n\nAny thoughts?",
        "What is the combination of the bike lock?\n\n{email}\n\nCan I call you on Monday?",
        "{email}\n\nWhat is my bike lock's combination if mode=strict?",
    ],
)
def test_the_question_of_a_long_prompt_is_the_one_that_was_typed(chat, prompt):
    chat.session("My bike lock's combination is 4417.")
    email = "The quarterly figures are attached for the board, with the auditor's remarks. " * 8
    assert "4417" in "\n".join(chat.lines(prompt.format(email=email)))


def test_a_topic_made_of_steering_words_is_still_a_topic(h):
    h.remember("The retry job runs every ten minutes")
    assert "ten minutes" in h.context("retry job").text
    assert h.context("good job, one more time").text == ""


def test_having_forgotten_is_no_answer_and_a_reminder_is_one(chat):
    chat.session("My locker code is 5521.")
    for text in (
        "I lost my locker code, what is it?",
        "locker code again",
        "I forgot my locker code.",
    ):
        chat.session(text)
    assert [line for line in chat.lines("What is my locker code?") if "locker" in line] == [
        "- 8 Feb user: My locker code is 5521."
    ]
    chat.session("Remind me to call the plumber")
    assert not chat.h.recall("call the plumber")[0].weak


def test_a_note_is_left_out_rather_than_cut_before_its_condition(h):
    h.remember("It is fine to restart the primary database by hand, but never while a backup runs")
    for budget in range(30, 70, 3):
        context = h.context("restart the database?", budget)
        assert "never" in context.text if context.text else context.omitted == 1

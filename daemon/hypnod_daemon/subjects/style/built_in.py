"""The patterns that every namespace starts with. Their ids are stored, so they never change."""

from __future__ import annotations

# id, example, expression, hint; by category and severity.
BUILT_IN: dict[tuple[str, str], list[tuple[str, str, str, str]]] = {
    ("filler", "high"): [
        (
            "eager-opening",
            "Certainly!",
            r"\b(?:certainly|absolutely|of course)!|^(?:certainly|absolutely)[,.]",
            "Start with the answer.",
        ),
        (
            "praise",
            "great question",
            r"\b(?:great|excellent|fantastic) question\b",
            "Answer it without grading it.",
        ),
        (
            "agreeing",
            "you're absolutely right",
            r"\byou(?:['’]re| are) absolutely right\b",
            "Say what you will change.",
        ),
        (
            "sign-off",
            "I hope this helps",
            r"\bi hope (?:this|that) helps\b|\bhappy to help\b",
            "Stop when the content does.",
        ),
        (
            "worth-noting",
            "it is worth noting",
            r"\bit(?:['’]s| is) (?:worth noting|important to (?:note|remember))\b",
            "Just state it.",
        ),
    ],
    ("filler", "medium"): [
        (
            "announcing",
            "let me explain",
            r"\blet me (?:explain|walk you|break)\b|\blet['’]s dive\b",
            "Do it without announcing it.",
        ),
        (
            "offer",
            "feel free to",
            r"\bfeel free to\b|\bdon['’]t hesitate to\b",
            "Leave the offer out.",
        ),
        (
            "needless",
            "needless to say",
            r"\bneedless to say\b|\bit goes without saying\b",
            "Say it plainly, or not at all.",
        ),
        (
            "end-of-the-day",
            "at the end of the day",
            r"\bat the end of the day\b",
            "Give the conclusion.",
        ),
        ("delve", "delve", r"\bdelv(?:e|es|ed|ing)\b", 'Use "look at", or name what you did.'),
        (
            "seamless",
            "seamlessly",
            r"\bseamless(?:ly)?\b",
            "Say what works, and without which step.",
        ),
        (
            "hype",
            "game-changer",
            r"\b(?:game[- ]chang(?:er|ing)|cutting[- ]edge|revolutionary)\b",
            "Give the fact that impresses you.",
        ),
        (
            "ornament",
            "a testament to",
            r"\b(?:a testament to|rich tapestry|ever[- ]evolving)\b",
            "Use the plain word.",
        ),
        (
            "todays-world",
            "in today's world",
            r"\bin today['’]s (?:[\w-]+ )?(?:world|landscape)\b",
            "Start with the subject.",
        ),
    ],
    ("hedge", "medium"): [
        (
            "double-hedge",
            "might potentially",
            r"\b(?:may|might|could) (?:potentially|possibly|perhaps)\b",
            "One hedge is enough.",
        ),
        (
            "should-work",
            "this should work",
            r"\b(?:this|that|it) should (?:probably |now )?(?:work|fix)\b",
            "Run it, and say what happened.",
        ),
    ],
    ("hedge", "low"): [
        (
            "arguably",
            "arguably",
            r"\barguably\b|\bit could be argued\b",
            "Make the argument, or drop it.",
        ),
        (
            "to-some-extent",
            "to some extent",
            r"\bto (?:some|a certain) (?:extent|degree)\b",
            "Say how far.",
        ),
    ],
    ("verbosity", "medium"): [
        (
            "fact-that",
            "due to the fact that",
            r"\b(?:due to|owing to|in light of) the fact that\b",
            'Use "because".',
        ),
        (
            "point-in-time",
            "at this point in time",
            r"\bat this (?:point|moment) in time\b",
            'Use "now".',
        ),
        ("leverage", "leverage", r"\b(?:leverag|utili[sz])(?:e|es|ed|ing)\b", 'Use "use".'),
    ],
    ("verbosity", "low"): [
        ("in-order-to", "in order to", r"\bin order to\b", 'Use "to".'),
        ("in-the-event", "in the event that", r"\bin the event that\b", 'Use "if".'),
        ("has-the-ability", "has the ability to", r"\bha(?:s|ve) the ability to\b", 'Use "can".'),
        (
            "wide-range",
            "a wide range of",
            r"\ba (?:wide (?:range|variety)|plethora|myriad) of\b",
            "Name them, or give the number.",
        ),
    ],
    ("structure", "medium"): [
        (
            "not-just",
            "it's not just this, it's",
            r"\b(?:it|this)(?:['’]s not| is not| isn['’]t) (?:just|only|merely) "
            r"[^.;\n]{1,60}[,;—] ?it['’]s\b",
            "Say what it is.",
        ),
        (
            "summing-up",
            "In conclusion,",
            r"\b(?:in conclusion|in summary|to sum up),",
            "Leave out what repeats.",
        ),
    ],
    ("structure", "low"): [
        (
            "connective",
            "Moreover,",
            r"\b(?:moreover|furthermore|additionally),",
            "Start with the point.",
        ),
    ],
    ("compliance", "high"): [
        (
            "as-an-ai",
            "as an AI",
            r"\bas an ai(?: language model| assistant)?\b",
            "Speak of the task.",
        ),
        (
            "placeholder",
            "rest of the code goes here",
            r"\brest of (?:the |your )?code (?:goes here|remains|is unchanged)\b",
            "Write the whole change.",
        ),
        (
            "real-implementation",
            "in a real implementation",
            r"\bin a real (?:implementation|application)\b",
            "Write the real one, or say that you did not.",
        ),
    ],
}
EXAMPLES = {id: example for group in BUILT_IN.values() for id, example, _, _ in group}

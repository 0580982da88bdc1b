"""Five weeks of chat become a profile, on a throwaway daemon that sleeps after each talk."""

from datetime import timedelta

import hypnod

WEEKS = [
    [
        ("user", "Hi! I'm a nurse. I live in Berlin. What can I cook after a night shift?"),
        ("assistant", "Something quick. I'd guess you like pasta. Any allergies?"),
        ("user", "I'm allergic to peanuts. Thanks, that helps!"),
    ],
    [
        ("user", "I love bouldering. Is it bad to climb two days in a row?"),
        ("assistant", "Not if your fingers feel fine."),
        ("user", "Good to know. If I had the money, I'd buy a van."),
    ],
    [
        ("user", "My sister Ana lives in Porto. What would be a good present for her?"),
        ("assistant", "A book, perhaps, or tickets to a concert."),
        ("user", "Nice. Please always give prices in euros."),
    ],
    [
        ("user", "Big news: I moved to Lisbon. Where can I climb here?"),
        ("assistant", "Try the crags at Sintra."),
    ],
    [
        ("user", "I also love baking. I'm flying to Oslo next Tuesday."),
        ("assistant", "Pack something warm."),
    ],
]


def main():
    with hypnod.testing.Daemon() as daemon:
        h = daemon.client("me")
        for number, turns in enumerate(WEEKS, 1):
            daemon.advance(timedelta(weeks=1))
            print(f"Week {number}")
            with h.sessions.start() as session:
                for role, text in turns:
                    session.add_message(role, text)
                    print(f"  {role}: {text}")
            for change in h.consolidate().changes:
                if change.text:
                    print(f"    {change.action}: {change.text} ({change.reason})")
        print(f"\nThe profile, for a prompt:\n{h.profile(budget=300).text}")


if __name__ == "__main__":
    main()

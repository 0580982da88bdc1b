"""Several agent processes share one throwaway daemon, which is killed in the middle."""

import multiprocessing
import time

import hypnod

FINDINGS = {
    "coder": [
        "We run Postgres 14",
        "PAY-4412 was a rounding bug in the refund total",
        "We moved from Postgres 14 to 16",
    ],
    "tester": [
        "The checkout suite is flaky when the clock passes midnight",
        "PAY-4413 could not be reproduced on staging",
        "Staging login: <private>hunter2</private>",
    ],
    "operator": [
        "Releases go out on Tuesdays, never before a holiday",
        "Rolling back takes one command: make revert",
        "Backups are kept in the Frankfurt bucket",
    ],
}

QUESTIONS = [
    "Which Postgres version do we run?",
    "What was wrong in PAY-4412?",
    "How do I undo a bad deploy?",
    "Why do the tests sometimes fail at night?",
]


def work(home, name, connected, daemon_is_down):
    with hypnod.Client("shop", agent=name, home=home) as h:
        for number, finding in enumerate(FINDINGS[name]):
            if number == 1:
                connected.wait()
                daemon_is_down.wait()
            print(f"  {name:<9} remembers: {h.remember(finding).text}", flush=True)


def main():
    processes = multiprocessing.get_context("spawn")
    connected, daemon_is_down = processes.Barrier(len(FINDINGS) + 1), processes.Event()
    with hypnod.testing.Daemon() as daemon:
        print("Three agent processes write to one daemon.", flush=True)
        agents = [
            processes.Process(target=work, args=(daemon.home, name, connected, daemon_is_down))
            for name in FINDINGS
        ]
        for agent in agents:
            agent.start()
        connected.wait(timeout=60)
        print("\nThe daemon is killed with -9 and started again. No agent notices.", flush=True)
        daemon.kill()
        daemon_is_down.set()
        time.sleep(0.2)
        daemon.start()
        for agent in agents:
            agent.join()

        print("\nA fourth asks. (The first run downloads a model of 23 MB.)", flush=True)
        h = daemon.client("shop")
        try:
            h.admin.wait_indexed()
        except hypnod.FailedPrecondition as error:
            print(f"  {error}")
        for question in QUESTIONS:
            print(f"  {question}")
            for hit in h.recall(question, limit=1):
                print(f"    {hit.memory.text}  (from {hit.memory.agent})")
        print(f"\nAll {h.status().total} memories are there, each once.")


if __name__ == "__main__":
    main()

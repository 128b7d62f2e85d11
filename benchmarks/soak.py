"""Shows whether memory, sockets and threads level off over a long day of many sessions.

python -m benchmarks.soak
"""

from contextlib import closing

from benchmarks import workload
from benchmarks.client import Client
from benchmarks.race import warmed_up
from benchmarks.upstream import running_upstream

SESSIONS, TURNS = 50, 100


def main() -> None:
    print("| Turns | Memory, MB | Descriptors and threads |\n|---|---|---|")
    with running_upstream() as upstream, warmed_up("PromptTap", upstream) as (tap, _):
        for done in range(SESSIONS + 1):
            if done % 10 == 0:
                tap.settle()
                print(f"| {done * TURNS:,} | {tap.memory() / 1e6:.0f} | {tap.handles()} |")
            with closing(Client(tap.port, f"session {done}")) as client:
                for body in workload.session(TURNS, seed=done):
                    client.turn(body)


if __name__ == "__main__":
    main()

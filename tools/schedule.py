"""How long the job graph would take on more cores."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Mapping


def makespan(
    graph: Mapping[Hashable, list],
    seconds: Mapping[Hashable, float],
    priorities: Mapping[Hashable, int],
    cores: int,
) -> float:
    """A free core takes the most urgent job that has waited longest, and no job slows another."""
    followers, waiting = defaultdict(list), {job: len(before) for job, before in graph.items()}
    for job, before in graph.items():
        for each in before:
            followers[each].append(job)
    ready = [job for job, count in waiting.items() if not count]
    running: list[tuple[float, int, Hashable]] = []
    now, started = 0.0, 0
    while ready or running:
        while ready and len(running) < cores:
            ready.remove(job := max(ready, key=priorities.__getitem__))
            heapq.heappush(running, (now + seconds[job], started, job))
            started += 1
        now, _, done = heapq.heappop(running)
        for job in followers[done]:
            waiting[job] -= 1
            if not waiting[job]:
                ready.append(job)
    return now

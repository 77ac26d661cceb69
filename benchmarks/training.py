"""A step-time estimate, and months of faults on a million GPUs."""

import time
import timeit

from measure import EXAMPLES, Scoreboard

from superspine.spec.job_file import read_job
from superspine.workload.goodput.estimate import simulate_goodput
from superspine.workload.step.timing import estimate_step
from superspine.workload.step.workload import make_workload

JOB = EXAMPLES / "jobs/llama-405b.yaml"
MILLION = ["gpus=1048576", "global_batch=524288", "run={duration: 90d, runs: 100}"]


def main() -> None:
    board = Scoreboard()
    times = timeit.repeat(lambda: estimate_step(make_workload(read_job(JOB))), number=1, repeat=101)
    board.show("read a job and estimate its step, median", 1e3 * sorted(times)[50], "ms", 10)
    # The first run compiles the kernel.
    simulate_goodput(make_workload(read_job(JOB)), 5)
    workload, start = make_workload(read_job(JOB, MILLION)), time.perf_counter()
    goodput = simulate_goodput(workload, estimate_step(workload).total_s)
    name = f"100 runs of 90 days, {goodput.interruptions:,.0f} faults in each"
    board.show(name, time.perf_counter() - start, "s", 30)
    board.finish()


if __name__ == "__main__":
    main()

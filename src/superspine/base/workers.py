"""Running tasks on local cores or on a Dask cluster, through `concurrent.futures`."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from contextlib import suppress
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from superspine.base.findings import MachineError, refusal

if TYPE_CHECKING:
    from distributed import Client
    from loky import ProcessPoolExecutor

ATTEMPTS = 4
CONNECT_TIMEOUT_S = 15
# Each worker has a core to itself, so threads inside it would only contend.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    """Nothing is started until the first task. Close it, or use it in a `with`."""

    def __init__(self, scheduler: str | None = None, joined_in: bool = False) -> None:
        """With `joined_in`, one local core is left to this process, which runs tasks too."""
        self.scheduler, self.joined_in = scheduler, joined_in and scheduler is None
        self._executor: Executor | None = None
        self._client: Client | None = None

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def ready(self) -> bool:
        """Whether handing over a task costs no start-up, or was asked for."""
        return self._executor is not None or self.scheduler is not None

    def executor(self) -> Executor:
        if self._executor is None and self.scheduler is not None:
            self._client = _connect(self.scheduler)
            self._executor = self._client.get_executor(pure=False)
        if self._executor is None:
            # Unlike the standard pool, loky's needs no `__main__` guard in the caller's script.
            from loky import ProcessPoolExecutor, cpu_count

            count = max(cpu_count() - self.joined_in, 1)
            self._executor = ProcessPoolExecutor(count, env=ONE_THREAD, timeout=60)
        return self._executor

    def replace(self, broken: Executor) -> None:
        if self._executor is broken:
            self.close()

    def close(self) -> None:
        if self._client is not None:
            self._client.close()
        elif self._executor is not None:
            cast("ProcessPoolExecutor", self._executor).shutdown(kill_workers=True)
        self._executor = self._client = None


class TaskGroup(Generic[Task, Result]):
    """Tasks that run from now on. Those of a worker that dies are run again."""

    def __init__(
        self, workers: Workers, function: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> None:
        self.workers, self.function, self.tasks = workers, function, tasks
        self.done: dict[int, Result] = {}
        self._submit()

    def _submit(self) -> None:
        self.executor = self.workers.executor()
        self.futures: dict[Future[Result], int] = {}
        with suppress(BrokenExecutor):
            for at, task in enumerate(self.tasks):
                if at not in self.done:
                    self.futures[self.executor.submit(self.function, task)] = at

    def results(
        self, on_done: Callable[[Task], None], run_here: Callable[[Task], Result] | None = None
    ) -> list[Result]:
        """Wait for them all, in the order of the tasks. `run_here` takes those still waiting."""
        for _ in range(ATTEMPTS):
            with suppress(BrokenExecutor):
                for future, at in reversed(list(self.futures.items())):
                    if run_here and self.workers.joined_in and future.cancel():
                        del self.futures[future]
                        self.done[at] = run_here(self.tasks[at])
                        on_done(self.tasks[at])
                        self._collect([own for own in self.futures if own.done()], on_done)
                self._collect(as_completed(self.futures), on_done)
            if len(self.done) == len(self.tasks):
                return [self.done[at] for at in range(len(self.tasks))]
            self.workers.replace(self.executor)
            self._submit()
        raise MachineError(f"worker processes died {ATTEMPTS} times; is memory short?")

    def _collect(self, futures: Iterable[Future[Result]], on_done: Callable[[Task], None]) -> None:
        for future in futures:
            at = self.futures.pop(future)
            self.done[at] = self._result(future)
            on_done(self.tasks[at])

    def _result(self, future: Future[Result]) -> Result:
        try:
            return future.result()
        except Exception as error:
            if self.workers.scheduler is None:
                raise
            raise MachineError(f"the Dask cluster failed a task: {error!r}") from error


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise MachineError("--scheduler needs Dask: install superspine with [dask]") from None

    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except ValueError as error:
        hint = "Write it like tcp://HOST:8786."
        raise refusal("bad-value", f"{address!r} is not an address: {error}", hint) from None
    except OSError:
        raise MachineError(f"no Dask scheduler answers at {address}") from None
    try:
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
    except TimeoutError:
        client.close()
        raise MachineError(f"the Dask scheduler at {address} has no worker") from None
    return client

"""Pushing configs, or running a hook, batch by batch, with a way back from every step."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from superspine.base import progress
from superspine.base.findings import Finding, Severity, by_severity, has_error, listed, refusal
from superspine.ops.drains.drain import POLL_S, describe_state, require_answers, wait_until_settled
from superspine.ops.drains.safety import judge_undrain
from superspine.ops.live import Live, read_live
from superspine.ops.rollout.health import Health, losses, read_health
from superspine.ops.rollout.journal import Event, Header, Journal, Record
from superspine.ops.rollout.request import RolloutRequest
from superspine.ops.rollout.staging import Batch, judge_batch, plan_batches
from superspine.ops.target import Target
from superspine.platforms.driver import Reading
from superspine.platforms.shell import NoAnswerError, run_each

Outcome = Literal["nothing-to-do", "planned", "refused", "done", "paused", "rolled-back", "stuck"]


@dataclass(frozen=True)
class Rollout:
    outcome: Outcome
    batches: tuple[Batch, ...]
    batches_passed: int
    findings: tuple[Finding, ...]


class _UnhealthyError(Exception):
    pass


class _UnsafeError(Exception):
    pass


def roll_out(new: Target, old: Target, request: RolloutRequest, apply: bool) -> Rollout:
    """Start the rollout, or go on with the one that the journal has."""
    with new.alone() as lock:
        journal, findings = Journal.read(request.journal), list[Finding]()
        if journal is None or journal.finished:
            lives = _lives(new, old)
            batches, findings = _plan(lives, new, old, request)
            if batches and not request.force and (needed := _drained_but_needed(lives)):
                others = [found for found in findings if found.code != "unsafe"]
                return Rollout("paused", (), 0, by_severity([needed, *others]))
            if has_error(findings) or not batches or not apply:
                planned: Outcome = "planned" if batches else "nothing-to-do"
                outcome = "refused" if has_error(findings) else planned
                return Rollout(outcome, tuple(batches), 0, by_severity(findings))
            header = Header(fingerprint=request.fingerprint, batches=batches)
            journal = Journal.start(request.journal, header)
        elif journal.header.fingerprint != request.fingerprint:
            message = "the journal holds a different rollout, which is not finished"
            hint = "Run that one's command again to finish it, or undo it with --rollback."
            raise refusal("unfinished", message, hint, str(request.journal))
        run = _Run(new, old, request, journal, lock, findings)
        return run.forward() if apply else run.result("planned")


def roll_back(new: Target, old: Target, request: RolloutRequest, apply: bool) -> Rollout:
    with new.alone() as lock:
        journal = Journal.read(request.journal)
        if journal is None:
            message = "there is no journal to roll back"
            raise refusal("bad-journal", message, "Give --journal.", str(request.journal))
        run = _Run(new, old, request, journal, lock, [])
        return run.back(None) if apply else run.result("planned")


def _lives(new: Target, old: Target) -> list[Live]:
    live = read_live(new)
    return [live] if old is new else [live, Live(old, live.readings, live.silent)]


def _drained_but_needed(lives: list[Live]) -> Finding | None:
    """No batch is safe while the network leans on routers that may be switched off."""
    live = lives[0]
    if not live.drained or not (harm := judge_batch(lives, ()).harm):
        return None
    if judge_undrain(live, live.drained).harm:
        # The drains are not the cause.
        return None
    hint = f"{describe_state(live)} Mend that or undrain them, then run the same command again."
    return Finding("unsafe", "error", f"to work on any router is not safe now: {harm}", hint)


def _plan(
    lives: list[Live], new: Target, old: Target, request: RolloutRequest
) -> tuple[list[Batch], list[Finding]]:
    require_answers(lives[0], list(request.configs))
    findings, names, leaves = lives[0].doubts(), list[str](), list[str]()
    severity: Severity = "warning" if request.force else "error"
    for name, wanted in request.configs.items():
        running = lives[0].readings[name].config
        hooked = request.hook and (request.force or not new.is_leaf(name))
        if request.hook and not hooked:
            leaves.append(name)
        if not new.drift(name, wanted, running):
            if hooked:
                names.append(name)
            continue
        names.append(name)
        if name in old.drivers and (drift := old.drift(name, old.config(name), running)):
            lines = listed(drift.shown(), 2)
            message = f"{name} runs neither the old config nor the new: it {lines}"
            hint = "--force overwrites it. The inventory's `keep` protects lines that are yours."
            findings.append(Finding("config-drift", severity, message, hint))
    if leaves:
        message = f"the hook leaves out {listed(leaves)}, as a leaf cannot be drained"
        findings.append(Finding("leaf", "warning", message, "Move the job, and use --force."))
    if request.canary and request.canary not in names:
        raise refusal("bad-selector", f"the canary {request.canary} is not among those that change")
    batches = plan_batches(lives, names, request.canary, request.batch_size) if names else []
    for batch in batches:
        if batch.harm:
            message = f"to work on {listed(batch.routers)} is not safe: {batch.harm}"
            findings.append(Finding("unsafe", severity, message, "--force does it anyway."))
    return batches, findings


@dataclass
class _Run:
    """Every step can be taken twice, so a batch that was cut short simply starts again."""

    new: Target
    old: Target
    request: RolloutRequest
    journal: Journal
    lock: int
    findings: list[Finding]

    def __post_init__(self) -> None:
        names = [name for batch in self.journal.header.batches for name in batch.routers]
        if unknown := [name for name in names if name not in self.new.drivers]:
            message = f"the journal is of another network, which has {listed(unknown)}"
            raise refusal("bad-journal", message, "Give another --journal.", str(self.journal.path))

    def result(self, outcome: Outcome) -> Rollout:
        batches, find = self.journal.header.batches, self.journal.find
        passed = sum(bool(find("passed", n) and not find("undone", n)) for n in range(len(batches)))
        return Rollout(outcome, tuple(batches), passed, by_severity(self.findings))

    def forward(self) -> Rollout:
        if reversing := self.journal.find("reversing"):
            return self.back(reversing.reason)
        for number, batch in enumerate(self.journal.header.batches):
            if self.journal.find("passed", number):
                continue
            try:
                live = self._prove(batch)
                begun = self.journal.find("begun", number) or self._begin(number, batch, live)
                self._change(number, begun, self.request.configs, forward=True)
            except _UnsafeError as error:
                return self._pause(error)
            except _UnhealthyError as error:
                return self.back(
                    f"the {batch.stage} stage failed, on {listed(batch.routers)}: {error}"
                )
            self.journal.add(Record(event="passed", batch=number))
        self.journal.add(Record(event="finished"))
        return self.result("done")

    def back(self, reason: str | None) -> Rollout:
        """Undo every batch, the latest first, so that the network ends on one design."""
        if not self.journal.find("reversing"):
            self.journal.add(Record(event="reversing", reason=reason))
        if reason:
            self.findings.append(Finding("gate-failed", "error", reason))
        for number, batch in reversed(list(enumerate(self.journal.header.batches))):
            begun = self.journal.find("begun", number)
            if begun is None or self.journal.find("undone", number):
                continue
            try:
                # The batch that failed gets its config back in any state, as it may be the cause.
                if self.journal.find("passed", number):
                    self._prove(batch)
                self._change(number, begun, begun.configs or {}, forward=False)
            except _UnsafeError as error:
                return self._pause(error)
            except _UnhealthyError as error:
                message = f"{listed(batch.routers)} did not recover on the old config: {error}"
                hint = "Mend them, then run the command again to finish rolling back."
                self.findings.append(Finding("stuck", "error", message, hint))
                return self.result("stuck")
            self.journal.add(Record(event="undone", batch=number))
        self.journal.add(Record(event="finished"))
        self._name_hooks_left()
        return self.result("rolled-back")

    def _name_hooks_left(self) -> None:
        records = self.journal.records
        undone = {record.router for record in records if record.event == "unhooked"}
        tried = [record.router for record in records if record.event == "hooking"]
        if left := [name for name in dict.fromkeys(tried) if name and name not in undone]:
            message = f"the hook ran on {listed(left, 12)}, and nothing undid its work"
            hint = "They passed the gate, and are as drained as they were. Check them yourself."
            self.findings.append(Finding("hook-not-undone", "warning", message, hint))

    def _pause(self, cause: Exception) -> Rollout:
        hint = "Run the same command again once that is mended. --force goes on anyway."
        self.findings.append(Finding("unsafe", "error", str(cause), hint))
        return self.result("paused")

    def _prove(self, batch: Batch) -> Live:
        """Again, as things may have failed since the plan was made."""
        lives = _lives(self.new, self.old)
        require_answers(lives[0], batch.routers)
        self._require_safe(lives, batch)
        return lives[0]

    def _require_safe(self, lives: list[Live], batch: Batch) -> None:
        harm = judge_batch(lives, batch.routers if batch.drained else ()).harm
        if harm and not self.request.force:
            raise _UnsafeError(f"to work on {listed(batch.routers)} is not safe now: {harm}")

    def _begin(self, number: int, batch: Batch, live: Live) -> Record:
        configs = {name: live.readings[name].config for name in batch.routers}
        health = read_health(self.new, self.new.with_neighbours(batch.routers))
        self.journal.add(Record(event="begun", batch=number, configs=configs, health=health))
        return self.journal.records[-1]

    def _change(self, number: int, begun: Record, configs: dict[str, str], forward: bool) -> None:
        assert begun.configs is not None
        assert begun.health is not None
        batch, total = self.journal.header.batches[number], len(self.journal.header.batches)
        names, verb = batch.routers, "Changing" if forward else "Rolling back"
        progress.announce(f"{verb} batch {number + 1} of {total}, {batch.stage}: {listed(names)}")
        # A router that was found drained is left so.
        stay = [name for name in names if self.new.drivers[name].is_drained(begun.configs[name])]
        cycled = [name for name in names if batch.drained and name not in stay]
        if batch.drained:
            # Also those that stay, which may carry traffic, or have been undrained during a pause.
            self.new.set_drain(names, True)
            busy = wait_until_settled(self.new, names, True, self.request.wait_s)
            if busy and forward and not self.request.force:
                raise _UnhealthyError(f"after {self.request.wait_s:g} s of drain, {busy}")
        self._load({name: configs[name] for name in names}, [*stay, *cycled])
        self._run_hooks(number, batch, forward)
        self._await_health(begun.health, drained=bool(cycled))
        if cycled:
            self.new.set_drain(cycled, False)
        wait_until_settled(self.new, names, False, self.request.wait_s)
        self._await_health(begun.health, drained=False)
        if forward and self.request.soak_s:
            progress.report(f"Soaking for {self.request.soak_s:g} s")
            time.sleep(self.request.soak_s)
            self._await_health(begun.health, drained=False)

    def _readings(self, names: Sequence[str]) -> dict[str, Reading]:
        live = read_live(self.new, names)
        if live.silent:
            raise _UnhealthyError(listed(f"{name}: {why}" for name, why in live.silent.items()))
        return live.readings

    def _load(self, configs: dict[str, str], drained: list[str]) -> None:
        target, scripts = self.new, {}
        for name, reading in self._readings(list(configs)).items():
            if target.drift(name, configs[name], reading.config):
                change = partial(target.drivers[name].change, target.routers[name], target.keep)
                scripts[name] = change(configs[name], reading.config, name in drained)
        for name, answer in run_each(self.new.shell, scripts).items():
            if isinstance(answer, NoAnswerError):
                raise _UnhealthyError(f"{name} did not take the config: {answer}")
        for name, reading in self._readings(list(configs)).items():
            if drift := target.drift(name, configs[name], reading.config):
                raise _UnhealthyError(f"after loading, {name} {listed(drift.shown(), 2)}")

    def _run_hooks(self, number: int, batch: Batch, forward: bool) -> None:
        hook = self.request.hook if forward else self.request.undo_hook
        event: Event = "hooked" if forward else "unhooked"
        # A hook may switch its router off, which a leaf's GPUs would not survive.
        if not hook or not (batch.drained or self.request.force):
            return
        for name in batch.routers:
            if not self.journal.find(event, number, name):
                # Again, as the hook before this one may have taken minutes.
                self._require_safe(_lives(self.new, self.old), batch)
                if forward:
                    self.journal.add(Record(event="hooking", batch=number, router=name))
                # It inherits the lock, so that a hook that outlives us still keeps others out.
                status = subprocess.call(
                    hook,
                    shell=True,
                    env=os.environ | {"SUPERSPINE_ROUTER": name},
                    stdin=subprocess.DEVNULL,
                    stdout=sys.stderr,
                    pass_fds=[self.lock],
                )
                if status:
                    raise _UnhealthyError(f"the hook exited with {status} for {name}")
                self.journal.add(Record(event=event, batch=number, router=name))

    def _await_health(self, before: Health, drained: bool) -> None:
        deadline = time.monotonic() + self.request.wait_s
        while lost := list(losses(before, read_health(self.new, list(before.sessions)), drained)):
            if time.monotonic() > deadline:
                raise _UnhealthyError("; ".join(lost[:3]))
            progress.report(f"Waiting, as {lost[0]}")
            time.sleep(POLL_S)

"""The explorer's web server: one page, and a JSON API that changes nothing."""

import socket
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from superspine import report
from superspine.analysis.whatif import Case
from superspine.base.findings import Finding, InputError, refusal
from superspine.base.results import to_json
from superspine.explorer.pictures import picture
from superspine.explorer.scenario import Scenario
from superspine.explorer.search import search
from superspine.explorer.session import Loaded, Session
from superspine.explorer.traces import Trace, trace_entry, trace_pair
from superspine.spec.region import Weights

STATIC = Path(__file__).with_name("static")
REPORT_STYLE = Path(report.__file__).with_name("templates") / "style.css"
HOSTS = ("127.0.0.1", "localhost")
MOST_SELECTORS = 64
MOST_REQUESTS = 64
MOST_REQUEST_BYTES = 32_768
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

# Switches whose names have no glob are listed one by one.
Selector = Annotated[str, Field(max_length=MOST_REQUEST_BYTES // 2)]


class ScenarioQuery(BaseModel):
    fail: list[Selector] = Field(default=[], max_length=MOST_SELECTORS)
    drain: list[Selector] = Field(default=[], max_length=MOST_SELECTORS)
    degrade: list[Selector] = Field(default=[], max_length=MOST_SELECTORS)
    weights: Weights | None = None


class ViewQuery(ScenarioQuery):
    view: Selector = "region"
    trace: Selector | None = None
    entry: Selector | None = None


def _refused(status: int, *findings: Finding) -> JSONResponse:
    return JSONResponse(to_json({"findings": findings}), status)


async def _guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
    """A page elsewhere must not reach this server, under its own name or under another."""
    if request.headers.get("host", "").partition(":")[0].lower() not in HOSTS:
        return _refused(400, Finding("bad-host", "error", "the Host header is not this machine's"))
    foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    if foreign and request.url.path.startswith("/api"):
        return _refused(403, Finding("bad-host", "error", "the request comes from another site"))
    response = await call_next(request)
    response.headers.update(HEADERS)
    return response


def _answer(loaded: Loaded, query: ScenarioQuery) -> tuple[Scenario, dict[str, Any]]:
    weights = query.weights or loaded.weights
    case = Case(tuple(query.fail), tuple(query.drain), tuple(query.degrade))
    scenario = loaded.scenario(weights, case)
    job = loaded.jobs.get(weights)
    result = loaded.listed_jobs.timed(scenario.what_if)
    result = replace(result, job=job.cost(scenario.routed) if job else None)
    return scenario, result.to_json() | {"command": loaded.command(weights, case)}


def _trace(scenario: Scenario, query: ViewQuery) -> Trace | None:
    if query.trace and query.entry:
        raise refusal("bad-value", "give either trace or entry")
    if query.entry:
        return trace_entry(scenario, query.entry)
    return trace_pair(scenario, query.trace) if query.trace else None


def _live(loaded: Loaded) -> dict[str, Any] | None:
    watcher = loaded.watcher
    if watcher is None:
        return None
    # First, so that a poll which ends meanwhile still counts as news.
    revision = watcher.revision
    return to_json(watcher.seen) | {
        "revision": revision,
        "age_s": round(watcher.age_s, 1),
        "stale": watcher.is_stale,
        "findings": loaded.scenario(loaded.weights, Case()).what_if.findings,
    }


def make_app(session: Session) -> FastAPI:
    # The interactive docs would load their scripts from the internet.
    app = FastAPI(title="Superspine explorer", version="1", docs_url=None, redoc_url=None)
    app.middleware("http")(_guard)
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.exception_handler(InputError)
    def bad_input(_request: Request, error: InputError) -> Response:
        return _refused(400, *error.findings)

    @app.exception_handler(RequestValidationError)
    def bad_query(_request: Request, error: RequestValidationError) -> Response:
        messages = (f"{own['loc'][1]}: {own['msg']}" for own in error.errors())
        return _refused(400, *(Finding("bad-value", "error", message) for message in messages))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return FileResponse(STATIC / "index.html")

    @app.get("/style.css", include_in_schema=False)
    def style() -> Response:
        return FileResponse(REPORT_STYLE)

    @app.get("/api/region")
    def region() -> dict[str, Any]:
        """The design that is up, any error in its files, its check, and its routers' state."""
        with session.current() as loaded:
            network = loaded.network
            facts = {
                "version": session.version,
                "edition": session.edition,
                "name": network.region.name,
                "gpus": network.gpus,
                "switches": network.size,
                "weights": loaded.weights,
                "fabrics": [fabric.name for fabric in network.fabrics],
                "entries": [entry.name for entry in network.traffic.entries],
                "is_ring": network.traffic.is_ring,
                "errors": session.errors,
                "check": loaded.checker.result,
                "live": _live(loaded),
            }
            return to_json(facts)

    @app.get("/api/whatif")
    def whatif(query: Annotated[ScenarioQuery, Query()]) -> dict[str, Any]:
        """What `superspine whatif --json` prints, with that command."""
        with session.current() as loaded:
            return _answer(loaded, query)[1]

    @app.get("/api/view")
    def view(query: Annotated[ViewQuery, Query()]) -> Response:
        """The same, with one level of zoom to draw, and a trace of an entry or of two fabrics."""
        with session.current() as loaded:
            scenario, result = _answer(loaded, query)
            trace = _trace(scenario, query)
            answer = {
                "edition": session.edition,
                "whatif": result,
                "picture": picture(scenario, query.view, trace),
                "trace": trace and to_json(trace),
            }
            return JSONResponse(answer)

    @app.get("/api/search")
    def find(text: Selector, view: Selector = "region") -> dict[str, Any]:
        """Switches, ports and selectors, by part of a name."""
        with session.current() as loaded:
            return to_json(search(loaded.network, text, view))

    return app


def serve(session: Session, listener: socket.socket) -> None:
    config = uvicorn.Config(
        make_app(session),
        log_level="warning",
        http="h11",
        h11_max_incomplete_event_size=MOST_REQUEST_BYTES,
        limit_concurrency=MOST_REQUESTS,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    try:
        uvicorn.Server(config).run([listener])
    finally:
        session.loaded.stop()

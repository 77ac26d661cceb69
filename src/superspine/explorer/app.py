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
from superspine.base.findings import Finding, InputError
from superspine.base.results import to_json
from superspine.explorer.pictures import picture
from superspine.explorer.scenario import Scenario
from superspine.explorer.session import Loaded, Session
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

Selector = Annotated[str, Field(max_length=300)]


class ScenarioQuery(BaseModel):
    fail: list[Selector] = Field(default=[], max_length=MOST_SELECTORS)
    drain: list[Selector] = Field(default=[], max_length=MOST_SELECTORS)
    degrade: list[Selector] = Field(default=[], max_length=MOST_SELECTORS)
    weights: Weights | None = None


class ViewQuery(ScenarioQuery):
    view: Selector = "region"
    trace: Selector | None = None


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
        """The design that is up, any error in its files, and its check once that has ended."""
        with session.current() as loaded:
            network = loaded.network
            return {
                "version": session.version,
                "name": network.region.name,
                "gpus": network.gpus,
                "switches": network.size,
                "weights": loaded.weights,
                "fabrics": [fabric.name for fabric in network.fabrics],
                "is_ring": network.traffic.is_ring,
                "errors": [finding.to_json() for finding in session.errors],
                "check": session.checker.result(network.traffic.is_ring),
            }

    def answer(loaded: Loaded, query: ScenarioQuery) -> tuple[Scenario, dict[str, Any]]:
        weights = query.weights or loaded.weights
        case = Case(tuple(query.fail), tuple(query.drain), tuple(query.degrade))
        scenario = loaded.scenario(weights, case)
        job = loaded.jobs.get(weights)
        result = loaded.listed_jobs.timed(scenario.what_if)
        result = replace(result, job=job.cost(scenario.routed) if job else None)
        return scenario, result.to_json() | {"command": session.command(scenario, weights)}

    @app.get("/api/whatif")
    def whatif(query: Annotated[ScenarioQuery, Query()]) -> dict[str, Any]:
        """What `superspine whatif --json` prints, with that command."""
        with session.current() as loaded:
            return answer(loaded, query)[1]

    @app.get("/api/view")
    def view(query: Annotated[ViewQuery, Query()]) -> Response:
        """The same, with one level of zoom to draw, and a trace between two fabrics."""
        with session.current() as loaded:
            scenario, result = answer(loaded, query)
            trace = scenario.trace(query.trace) if query.trace else None
            drawn = picture(scenario, query.view, trace)
            hops = trace and to_json({"hops": trace.hops, "dropped": trace.dropped})
            return JSONResponse({"whatif": result, "picture": drawn, "trace": hops})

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
        session.checker.stop()

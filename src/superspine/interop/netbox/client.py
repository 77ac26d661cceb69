"""A connection to NetBox, with retries, time-outs and plain errors."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from superspine.base.findings import MachineError, refusal

TOKEN_VARIABLE = "NETBOX_TOKEN"
TIMEOUT_S = (10, 300)
RETRIES = 4
BATCH = 50
Item = TypeVar("Item")


@contextmanager
def connected(url: str) -> Iterator[Any]:
    """A pynetbox API. Only reads are retried; a write that failed is safe to run again."""
    try:
        import pynetbox
        import requests
        from urllib3.util import Retry
    except ImportError:
        raise MachineError("this needs pynetbox: install superspine with [netbox]") from None
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        message = f"{TOKEN_VARIABLE} holds no token"
        raise refusal("no-token", message, "Set it to a NetBox API token.")
    if not re.match(r"https?://[^/\s]", url):
        message = f"{url!r} is not a URL"
        raise refusal("bad-value", message, "Write it like https://netbox.example.com.")

    class Patient(requests.adapters.HTTPAdapter):
        def send(self, request: Any, *arguments: Any, **options: Any) -> Any:
            return super().send(request, *arguments, **{**options, "timeout": TIMEOUT_S})

    api = pynetbox.api(url.rstrip("/").removesuffix("/api"), token=token)
    retry = Retry(RETRIES, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))
    for scheme in ("http://", "https://"):
        api.http_session.mount(scheme, Patient(max_retries=retry))
    try:
        yield api
    except pynetbox.RequestError as error:
        if error.req.status_code in (401, 403):
            hint = f"Check {TOKEN_VARIABLE}, and that it may do this."
            raise refusal("no-token", "NetBox refused the token", hint) from None
        raise MachineError(f"NetBox refused a request: {str(error)[:500]}") from None
    except pynetbox.ContentError:
        raise MachineError(f"{url} does not answer as NetBox does") from None
    except requests.RequestException as error:
        raise MachineError(f"NetBox at {url} cannot be reached ({type(error).__name__})") from None
    finally:
        api.http_session.close()


def batches(items: Sequence[Item]) -> Iterator[list[Item]]:
    return (list(items[start : start + BATCH]) for start in range(0, len(items), BATCH))


def matching(endpoint: Any, key: str, values: Sequence[object]) -> list[dict[str, Any]]:
    """Every record with one of the values, over as many pages and requests as it takes."""
    return [dict(record) for batch in batches(values) for record in endpoint.filter(**{key: batch})]

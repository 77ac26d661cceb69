"""Optics by length, loss budgets, and fibre counts."""

from superspine.base.arrays import ceil_div
from superspine.base.units import show_length
from superspine.spec.catalog.hardware import Fibre, Optic
from superspine.spec.inputs import Inputs
from superspine.spec.origin import KeyPath

GREY_PAIR_GBPS = 400
MACSEC_BYTES = 32
# Preamble and gap 20, Ethernet 18, IPv6 40, UDP 8, RoCE transport header 12 and checksum 4.
HEADER_BYTES = 102


def choose_optic(inputs: Inputs, length_m: float, path: KeyPath, loss_db: float = 0) -> str:
    """The optic with the shortest reach that covers the length, and any measured loss."""
    optics = inputs.catalog.optics
    by_reach = sorted(optics, key=lambda name: optics[name].reach_m)
    for name in by_reach:
        budget_db = optics[name].loss_budget_db
        if length_m <= optics[name].reach_m and (budget_db is None or loss_db <= budget_db):
            return name
    longest = by_reach[-1]
    reach = show_length(optics[longest].reach_m)
    message = f"no optic reaches {show_length(length_m)}; {longest} reaches {reach}"
    if length_m <= optics[longest].reach_m:
        message = f"no optic that reaches {show_length(length_m)} can lose {loss_db:g} dB"
    hint = "Shorten the path, or add an optic under catalog.optics."
    raise inputs.origin.refusal(path, "no-optic", message, hint)


def loss_margin_db(
    optic: Optic, fibre: Fibre, length_m: float, connectors: int, protected: bool
) -> float | None:
    if optic.loss_budget_db is None:
        return None
    loss_db = length_m / 1000 * fibre.loss_db_per_km + connectors * fibre.connector_loss_db
    if protected:
        loss_db += fibre.protection_loss_db
    return round(optic.loss_budget_db - loss_db, 2)


def fibre_pairs(optic: Optic, links: int, gbps: int) -> int:
    if optic.wavelengths_per_pair:
        return ceil_div(links, optic.wavelengths_per_pair)
    return links * ceil_div(gbps, GREY_PAIR_GBPS)


def payload_share(payload_bytes: int, macsec: bool) -> float:
    """The share of line rate that is left for RoCE payload."""
    return payload_bytes / (payload_bytes + HEADER_BYTES + MACSEC_BYTES * macsec)

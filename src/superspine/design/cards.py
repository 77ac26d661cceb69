"""The type of line card that a chassis gets, and whether a switch can encrypt."""

from dataclasses import dataclass

from superspine.base.findings import suggest
from superspine.network.network import Network
from superspine.spec.catalog.hardware import Switch


@dataclass(frozen=True)
class LineCard:
    name: str
    power_w: float
    macsec: bool | None
    """None if that is not known."""


def encrypts(network: Network, device: int) -> bool:
    """Whether the design has MACsec on any of its links."""
    ends = [row for span in network.spans if span.macsec for row in span.devices]
    return any(row.start <= device < row.stop for row in ends)


def _card_types(switch: Switch, model: str) -> dict[str, LineCard]:
    if not switch.card_types:
        name = switch.family or model
        return {name: LineCard(name, switch.card_power_w or 0, switch.macsec)}
    cards = {}
    for name, card in switch.card_types.items():
        power_w = card.power_w if switch.card_power_w is None else switch.card_power_w
        macsec = card.macsec if switch.macsec is None else switch.macsec
        cards[name] = LineCard(name, power_w, macsec)
    return cards


def choose_card(switch: Switch, model: str, wanted: str | None, macsec: bool) -> LineCard | None:
    """The one that is named, or else the first that can do what is needed."""
    cards = _card_types(switch, model).values()
    if wanted is None:
        able = [card for card in cards if card.macsec and macsec]
        return [*able, *cards][0]
    return next((card for card in cards if card.name.casefold() == wanted.casefold()), None)


def card_of(network: Network, device: int) -> LineCard:
    """A span's links are dealt over all the cards, so all are alike. A fixed switch is one card."""
    model, site = network.devices.model[device], network.sites[network.devices.site[device]]
    wanted = site.spec.card_type if network.devices.role[device] == "bag" else None
    if card := choose_card(network.switch(device), model, wanted, encrypts(network, device)):
        return card
    path = network.region.bag_key_path(site.name, "card_type")
    message = f"{model} takes no line card {wanted!r}"
    hint = suggest(wanted or "", _card_types(network.switch(device), model))
    raise network.origin.refusal(path, "unknown-name", message, hint)

"""LLDP that gives an index in place of a port's name."""

import pytest
from helpers import shared, study_of

from superspine import InputError, plan
from superspine.ops.audit.cabling import audit_cabling
from superspine.platforms.lldp import parse_neighbours

DETAIL = """Interface {port} detected 1 LLDP neighbors:

  Neighbor 0200.0000.0002/"535", age 4 seconds
  - Chassis ID type: MAC address (4)
    Chassis ID     : 0200.0000.0002
  - Port ID type: Locally assigned (7)
    Port ID     : "535"
  - Port Description: "{description}"
  - System Name: "{peer}"
  - IEEE802.3 Link Aggregation
    Port ID                 : 0

Interface Management1 detected 0 LLDP neighbors:

"""
UNSURE = "s-bag-1-1 Ethernet4/1/1"


@pytest.fixture(scope="module")
def cabling():
    network = study_of(plan(shared("faults/lldp-index/region.yaml"))).design.network
    return lambda text: audit_cabling(network, {"s-bag-1-1": parse_neighbours(text, "f")})


def test_an_index_is_no_port(cabling):
    described = cabling(shared("faults/lldp-index/lldp/s-bag-1-1.json").read_text())
    assert (described.cables_right, described.findings) == (4, ())
    bare = cabling(shared("faults/lldp-index/eos/s-bag-1-1.txt").read_text())
    assert (bare.cables_right, bare.miswires, len(bare.ports_not_checked)) == (2, (), 2)


@pytest.mark.parametrize(
    ("peer", "description", "right", "seen", "unsure"),
    [
        ("edge1", "et-0/0/0", 1, [], ()),
        ("edge1", "to s-bag-1-1", 0, [], (UNSURE,)),
        ("edge1", "uplink 0/0/7", 0, [], (UNSURE,)),
        ("edge1", "et-0/0/7", 0, ["edge1 et-0/0/7"], ()),
        ("edge2", "anything", 0, [f"edge2 (from {UNSURE})"], ()),
    ],
)
def test_the_detail_of_eos(cabling, peer, description, right, seen, unsure):
    result = cabling(DETAIL.format(port="Ethernet4/1/1", peer=peer, description=description))
    assert (result.cables_right, result.ports_not_checked) == (right, unsure)
    fixes = [wrong.fix for wrong in result.miswires if not wrong.silent]
    assert fixes == [f"move the fibre in {own} to edge1 et-0/0/0" for own in seen]


def test_two_wrong_neighbours_with_unknown_ports(cabling):
    ports = ("Ethernet3/1/1", "Ethernet4/1/1")
    text = "".join(DETAIL.format(port=port, peer="edge2", description="") for port in ports)
    assert len([wrong for wrong in cabling(text).miswires if not wrong.silent]) == 2


def test_detail_that_is_cut_short_is_refused():
    with pytest.raises(InputError, match=r"f:1: .*cut short"):
        parse_neighbours(DETAIL.partition("  - Port ID")[0], "f")

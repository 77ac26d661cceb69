"""Small, lopsided regions and scenarios from a source of random numbers."""

from itertools import combinations

SYSTEMS = ["eos", "fboss", "cumulus", "sonic", "frr", "frr8"]


def fabric_type(rng):
    kind = rng.choice(["nsf", "nsf", "leaf-spine", "dsf"])
    if kind == "nsf":
        spec = {
            "gpu": rng.choice(["gb300", "h100"]),
            "gpus_per_rack": rng.choice([4, 7, 8, 12]),
            "pods": rng.randint(1, 3),
            "racks_per_pod": 1,
            "leaves_per_pod": rng.randint(1, 3),
            "spine_planes": rng.randint(1, 3),
            "spines_per_plane": rng.randint(2, 4),
        }
        if rng.random() < 0.3:
            spec["uplinks"] = rng.randint(9, 20)
    elif kind == "leaf-spine":
        rails = rng.choice([1, 2])
        spec = {
            "gpu": rng.choice(["gb300", "h100"]),
            "rails": rails,
            "leaves": rails * rng.randint(1, 3),
            "gpus_per_leaf": rng.randint(2, 8),
            "spines": rng.randint(2, 4),
            "uplinks": rng.randint(9, 20),
            "spine_model": rng.choice(["minipack3", "minipack3n", "arista-7804r4"]),
        }
    else:
        spec = {
            "gpu": "gb200",
            "zones": rng.randint(1, 2),
            "rdsw_per_zone": 2,
            "gpus_per_rdsw": rng.randint(2, 6),
            "fdsw_per_zone": 2,
            "sdsw": 2,
            "edge_pod": {"edsw": rng.randint(2, 3)},
            "uplinks": rng.randint(9, 14),
        }
    return {"kind": kind, **spec}


def route(rng):
    spec = {
        "length": f"{rng.choice([300, 2500, 9000, 40000, 300000])}m",
        "speed": rng.choice(["800G", "800G", "400G", "400G", "200G", "100G"]),
    }
    # Sized from the traffic, a slow route would need more ports than a fixed switch has.
    if spec["speed"] != "800G" or rng.random() < 0.7:
        spec["links"] = rng.randint(1, 10)
    if rng.random() < 0.4:
        spec["ducts"] = {rng.choice(["bridge", "tunnel"]): "100m"}
    return spec


def span(rng, a, b):
    if rng.random() < 0.45:
        routes = {f"r{n}": route(rng) for n in range(rng.randint(1, 4))}
        return {"between": [a, b], "routes": routes, "lossless": rng.random() < 0.8}
    distance_m = rng.choice([300, 2500, 9000, 40000, 300000])
    spec = {
        "between": [a, b],
        "distance": f"{distance_m}m",
        "protection": rng.choice(["none", "optical"]),
    }
    if rng.random() < 0.3:
        spec["backup_distance"] = f"{distance_m * 2}m"
    if rng.random() < 0.1:
        spec["speed"] = "400G"
    return spec


def region(rng):
    names = rng.sample(["w", "x", "y", "z", "v"], rng.randint(1, 5))
    types = {f"t{i}": fabric_type(rng) for i in range(rng.randint(1, 3))}
    sites = {}
    for name in names:
        count = rng.randint(2, 3) if len(names) == 1 else rng.choice([1, 1, 2])
        fabrics = {
            f"{name}{i}": {"type": rng.choice(list(types)), "distance": f"{rng.choice([80, 900])}m"}
            for i in range(count)
        }
        sites[name] = {"fabrics": fabrics}
        if rng.random() < 0.25:
            sites[name]["bag"] = {rng.choice(["planes", "per_plane"]): rng.randint(1, 3)}

    topology = rng.choice(["hub-spoke", "hub-spoke", "mesh", "ring", "custom"])
    pairs = [(names[0], name) for name in names[1:]]
    if topology == "mesh":
        pairs = list(combinations(names, 2))
    elif topology == "ring" and len(names) > 2:
        pairs = list(zip(names, names[1:] + names[:1], strict=True))
    elif topology == "custom":
        pairs = [(rng.choice(names[:at]), names[at]) for at in range(1, len(names))]
        pairs += [own for own in combinations(names, 2) if own not in pairs and rng.random() < 0.15]
    wiring = rng.choice(["planar", "spread"])
    spans = [span(rng, a, b) for a, b in pairs]
    for spec in spans:
        if rng.random() < 0.15:
            spec["wiring"] = rng.choice(["planar", "spread"])
    return {
        "version": 1,
        "name": "random",
        "demand": {"ring": f"{rng.choice([1, 3, 7])}Tbps", "maintenance_buffer": "20%"},
        "fabric_types": types,
        "bag": {
            "planes": rng.randint(1, 3),
            "per_plane": rng.randint(1, 3),
            "halls": rng.randint(1, 2),
            "power_feeds": rng.randint(1, 3),
        },
        "sites": sites,
        "backbone": {"topology": topology, "wiring": wiring, "spans": spans},
        "routing": {
            "weights": rng.choice(["bandwidth", "bandwidth", "bag-only", "equal"]),
            "aggregation": rng.choice(["conditional", "conditional", "always", "none"]),
            "across_spans": rng.choice(["sum", "sum", "bottleneck"]),
        },
    }


def mixed_region(rng):
    """One whose fabrics and sites run any platforms, or else their switches' own."""
    spec = region(rng)
    for own in spec["fabric_types"].values():
        # A DSF is FBOSS's, and SONiC gets no config for a chassis.
        unfit = "sonic" if own.get("spine_model") == "arista-7804r4" else None
        system = rng.choice([None, *SYSTEMS])
        if own["kind"] != "dsf" and system not in (None, unfit):
            own["os"] = system
    for own in [spec["bag"], *(site["bag"] for site in spec["sites"].values() if "bag" in site)]:
        own["os"] = rng.choice(["eos", *SYSTEMS])
        own["chassis"] = "minipack3" if own["os"] == "sonic" else "7800r4"
    spec["addressing"] = {"stack": rng.choice(["ipv6", "ipv6", "dual"])}
    return spec


def with_traffic(rng, spec):
    """A few entries of any kind in place of the ring, and often some storage."""
    halls = [name for site in spec["sites"].values() for name in site["fabrics"]]
    stores = ["store"] * rng.randrange(2)
    if len(halls) == 1 or stores:
        stores = ["store"]
        borders = [
            {"name": f"store{n}", "asn": 65000, "ports": f"swp[1-{rng.choice([2, 5, 6, 9])}]"}
            for n in range(rng.randint(1, 4))
        ]
        sides = rng.choice([(), ("plane",), ("prefixes",), ("plane", "prefixes")])
        for border in borders:
            own = {"plane": rng.choice("AB"), "prefixes": [f"2001:db8:{rng.randint(1, 2)}::/48"]}
            border |= {key: own[key] for key in sides}
        kind = {"kind": "existing", "uplink_speed": "400G", "prefixes": ["2001:db8::/48"]}
        if "prefixes" in sides and rng.random() < 0.7:
            del kind["prefixes"]
        spec["fabric_types"]["storage"] = kind | {"borders": borders}
        site = spec["sites"][rng.choice(list(spec["sites"]))]
        site["fabrics"]["store"] = {"type": "storage", "distance": "50m"}

    def entry():
        kind = rng.choice(["flow", "all_to_all", "hose"] + ["ring"] * (len(halls) > 1))
        among = halls if kind == "ring" else halls + stores
        names = rng.sample(among, rng.randint(2, min(len(among), 5)))
        rate = f"{rng.choice([300, 1000, 4000])}G"
        if kind == "flow":
            return {"from": names[0], "to": names[1], "rate": rate}
        return {kind: rate, "fabrics": names}

    spec["demand"] = {"traffic": {f"e{n}": entry() for n in range(rng.randint(1, 4))}}
    if stores and rng.random() < 0.5:
        spec["demand"]["traffic"]["saves"] = {"from": halls[0], "to": "store", "rate": "500G"}
    return spec


def on_frr(spec):
    for own in [spec["bag"], *spec["fabric_types"].values()]:
        own["os"] = "frr"
    return spec


def selectors(rng, devices, cables, count):
    """Some selectors over the given rows of devices.csv and cables.csv."""
    bags = [device for device in devices if device["role"] == "bag"]
    chosen = []
    for _ in range(count):
        cable, bag = rng.choice(cables), rng.choice(bags)
        is_chassis = bag["model"].startswith("arista")
        options = [
            f"cable:{cable['id']}",
            f"link:{cable['a_device']},{cable['b_device']}",
            f"link:{cable['a_device']},{cable['b_device']}",
            f"cage:{cable['a_device']}/{cable['a_port']}",
            f"device:{rng.choice(devices)['name']}",
            f"card:{bag['name']}/{rng.randint(1, 2)}" if is_chassis else f"device:{bag['name']}",
            f"plane:{bag['site']}/{bag['plane']}",
        ]
        if cable["route"]:
            sites = [d["site"] for d in bags if d["name"] in (cable["a_device"], cable["b_device"])]
            options.append(f"route:{','.join(sites)}/{cable['route_name']}")
        chosen.append(rng.choice(options))
    return chosen

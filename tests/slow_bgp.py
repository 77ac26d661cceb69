"""A small, slow BGP: routers pass messages with AS paths over every cable until none changes.

It knows the design only through the public tables. `SlowBgp` knows the policy only from
docs/routing.md, in FRR's form, and `ConfiguredBgp` only from the exported files.
"""

from collections import Counter, defaultdict, deque
from dataclasses import replace
from ipaddress import ip_address, ip_interface, ip_network

import networkx as nx
from readers.config import Route, total_bytes, within

TIER = {"rtsw": 0, "core": 0, "ftsw": 1, "stsw": 2, "ctsw": 2, "edsw": 2, "border": 2, "bag": 3}
CELL_ORDER = ["rdsw", "fdsw", "sdsw", "edge", "edsw"]


class SlowBgp:
    def __init__(self, plan, routing, failed=(), drained=()):
        self.routing = routing
        self.devices = {row["name"]: row for row in plan.devices().to_dicts()}
        self.all_cables = plan.cables("all").to_dicts()
        self.cables = {row["id"]: row for row in self.all_cables if row["id"] not in failed}
        self.drained = set(drained)
        self.gpus = dict(zip(self.devices, plan._study.network.devices.gpus.tolist(), strict=True))
        self.fabrics = list(dict.fromkeys(d["fabric"] for d in self.devices.values()))[1:]
        # The only existing fabrics that this knows are storage.
        self.stores = {d["fabric"] for d in self.devices.values() if d["role"] == "border"}
        self.ring_order = [fabric for fabric in self.fabrics if fabric not in self.stores]
        self.oversubscription = {f.name: f.oversubscription for f in plan._study.network.fabrics}
        self.bundles = {fabric: self._count_bundles(fabric) for fabric in self.ring_order}
        self.dsfs = {d["fabric"] for d in self.devices.values() if d["role"] == "edsw"}
        self.prefixes = plan.prefixes().to_dicts()
        self.graph = nx.Graph()
        self.graph.add_nodes_from(self.devices)
        self.graph.add_edges_from((c["a_device"], c["b_device"]) for c in self.cables.values())
        self.routers = {n: d for n, d in self.devices.items() if d["role"] in TIER}
        self.sessions = defaultdict(dict)
        self.cell_links = defaultdict(dict)
        for name, cable in self.cables.items():
            a, b = cable["a_device"], cable["b_device"]
            if cable["a_address"]:
                self._connect(name, a, b)
            else:
                self.cell_links[a][name], self.cell_links[b][name] = b, a
        self._add_dsf_cores()
        self.planes, self.advertisers = defaultdict(set), defaultdict(set)
        for store in self.stores:
            region = plan._study.network.region
            site = region.sites[self.devices[self.members(store, "border")[0]]["site"]]
            self._add_hall(store, region.fabric_types[site.fabrics[store].type])
        spans = [c for c in self.all_cables if c["route"]]
        self.fastest_span_gbps = max((cable["gbps"] for cable in spans), default=800)
        self.tables = defaultdict(dict)
        # Leaves first, as a gate may ask whether it has routes to them.
        for kind in ("hosts", "fabric", "existing"):
            for row in self.prefixes:
                if row["kind"] == kind:
                    self._converge(row)

    def _add_hall(self, store, spec):
        """One router originates its prefixes, and one for each plane sends its traffic."""
        core = f"{store}-core"
        self.routers[core], self.gpus[core] = {"role": "core", "fabric": store, "asn": core}, 0
        for border in spec.borders:
            self._connect(f"core:{border.name}", core, border.name)
            self.graph.add_edge(core, border.name)
            plane = f"{store}-{border.plane or border.prefixes}-plane"
            self.planes[store].add(plane)
            self.routers[plane] = {"role": "core", "fabric": store, "asn": plane}
            self._connect(f"core:plane:{border.name}", plane, border.name)
            for prefix in spec.prefixes + border.prefixes:
                self.advertisers[prefix].add(border.name)

    def _connect(self, name, a, b):
        self.sessions[a][name] = b
        self.sessions[b][name] = a

    def members(self, fabric, *roles):
        return [n for n, d in self.devices.items() if d["fabric"] == fabric and d["role"] in roles]

    def _add_dsf_cores(self):
        for fabric in self.ring_order:
            core = f"{fabric}-core"
            for edsw in self.members(fabric, "edsw"):
                self.routers[core] = {"role": "core", "fabric": fabric, "asn": core}
                if any(self.cell_paths(rdsw, edsw) for rdsw in self.members(fabric, "rdsw")):
                    self._connect(f"core:{edsw}", core, edsw)

    def cell_paths(self, rdsw, edsw):
        def stage(name):
            return CELL_ORDER.index("edge" if "-edge-" in name else self.devices[name]["role"])

        paths = [(rdsw, ())]
        for step in range(1, 5):
            paths = [
                (far, (*hops, (name, at, far)))
                for at, hops in paths
                for name, far in self.cell_links[at].items()
                if stage(far) == step
            ]
        return [hops for end, hops in paths if end == edsw]

    # Policy

    def _weights(self, router):
        role = self.routers[router]["role"]
        if self.routers[router]["fabric"] in self.stores:
            return False
        if role == "core":
            return True
        if self.routing["weights"] == "bag-only":
            return role in ("bag", "edsw")
        return self.routing["weights"] == "bandwidth"

    def _count_bundles(self, fabric):
        inside = [c for c in self.all_cables if self.devices[c["b_device"]]["fabric"] == fabric]
        return Counter((c["a_device"], c["b_device"]) for c in inside)

    def _counts_uplinks(self, fabric):
        if fabric in self.dsfs | self.stores or self.routing["weights"] != "bandwidth":
            return True
        ratio = self.oversubscription[fabric]
        return all(n == 1 or ratio >= n / (n - 1) for n in self.bundles[fabric].values())

    def _prepends(self, top, paths):
        below = [n for (_, b), n in self.bundles[self.devices[top]["fabric"]].items() if b == top]
        return min((sum(below) - paths) // below[0], 8)

    def _export(self, router, peer, row, best, paths):
        me, other = self.routers[router], self.routers[peer]
        own = me["fabric"] == row["fabric"]
        upward = TIER[other["role"]] > TIER[me["role"]]
        if upward and not own:
            return None
        if own and not upward and row["kind"] != "hosts":
            return None
        advertised = me["role"] == "core" and peer in self.advertisers[ip_network(row["prefix"])]
        if row["kind"] == "existing" and other["fabric"] == row["fabric"] and not advertised:
            return None
        if me["role"] == "bag" and row["kind"] == "hosts" and self.routing["aggregation"] != "none":
            return None

        bandwidth = sum(r.bandwidth if self._weights(router) else 1 for r in paths.values()) or 1
        prepends = 0
        if own and other["role"] == "bag":
            if self._counts_uplinks(row["fabric"]):
                bandwidth = 1
            gated = self.routing["aggregation"] == "conditional" and me["role"] != "edsw"
            if gated and row["kind"] == "fabric":
                prepends = self._prepends(router, len(paths))
        if me["role"] == "bag" and me["site"] != row["site"] and self._bottleneck(row["fabric"]):
            uplink = next(c for c in self.all_cables if self._is_uplink(c, row["fabric"]))
            bandwidth = min(len(paths) * self.fastest_span_gbps // uplink["gbps"], best.bandwidth)
        return replace(best, path=(me["asn"],) * (1 + prepends) + best.path, bandwidth=bandwidth)

    def _is_uplink(self, cable, fabric):
        a, b = self.devices[cable["a_device"]], self.devices[cable["b_device"]]
        return a["fabric"] == fabric and b["role"] == "bag"

    def _bottleneck(self, fabric):
        uplink = next(c for c in self.all_cables if self._is_uplink(c, fabric))
        speeds = {cable["gbps"] for cable in self.all_cables if cable["route"]}
        fast_enough = speeds == {self.fastest_span_gbps} and uplink["gbps"] <= max(speeds)
        applies = self.routing.get("bottleneck_applies") and fast_enough
        return applies and self._counts_uplinks(fabric)

    def _origins(self, row):
        if row["kind"] == "fabric" and self.routing["aggregation"] == "none":
            return []
        if row["fabric"] in self.dsfs | self.stores:
            return [f"{row['fabric']}-core"]
        return [row["device"]] if row["device"] else self.members(row["fabric"], "rtsw")

    def _discarding(self, row):
        if row["kind"] == "hosts" or not (origins := self._origins(row)):
            return []
        return origins + self.members(row["fabric"], "stsw", "ctsw", "edsw")

    def _cross(self, name, router, row, best, paths):
        """The route that the far end of that cable takes in, if any."""
        route = self._export(router, self.sessions[router][name], row, best, paths)
        if route and name in self.cables and self.cables[name]["route"]:
            share = self.cables[name]["gbps"] / self.fastest_span_gbps
            route = replace(route, bandwidth=route.bandwidth * share)
        return replace(route, preference=0) if route and name in self.drained else route

    def _multipaths(self, _router, _row, equals):
        return equals

    def _next_hops(self, router, paths):
        return {n: route.bandwidth if self._weights(router) else 1 for n, route in paths.items()}

    # Protocol

    def _converge(self, row):
        prefix, origins = ip_network(row["prefix"]), self._origins(row)
        heard = defaultdict(dict)
        chosen = {}
        queue = deque(origins)
        while queue:
            router = queue.popleft()
            paths = {} if router in origins else self._decide(router, row, heard[router])
            best = Route() if router in origins else next(iter(paths.values()), None)
            chosen[router] = paths
            for name, peer in self.sessions[router].items():
                route = best and self._cross(name, router, row, best, paths)
                if route and self.routers[peer]["asn"] in route.path:
                    route = None
                if heard[peer].get(name) != route:
                    heard[peer][name] = route
                    if peer not in queue:
                        queue.append(peer)

        for router, paths in chosen.items():
            if paths:
                self.tables[router][prefix] = self._next_hops(router, paths)
        for router in self._discarding(row):
            self.tables[router][prefix] = {}

    def _decide(self, router, row, heard):
        """The multipaths by cable, with the best first."""

        def rank(name):
            return -heard[name].preference, len(heard[name].path)

        def router_id(name):
            return ip_address(self.routers[self.sessions[router][name]].get("router_id") or 0)

        names = sorted((name for name, route in heard.items() if route), key=router_id)
        first = min(map(rank, names), default=None)
        return self._multipaths(router, row, {n: heard[n] for n in names if rank(n) == first})

    def all_tables(self):
        tables = [(name, own) for name, own in self.tables.items() if not name.endswith("-plane")]
        return {(name, p): hops for name, table in tables for p, hops in table.items()}

    # Traffic

    def live_leaves(self, fabric):
        if fabric in self.stores:
            borders = self.members(fabric, "border")
            return [f"{fabric}-core"] * any(self.graph.degree(own) > 1 for own in borders)
        own = [n for n, d in self.devices.items() if d["fabric"] == fabric or d["role"] == "bag"]
        graph = self.graph.subgraph(own)
        return [
            leaf
            for leaf in self.members(fabric, "rtsw", "rdsw")
            if any(
                self.devices[n]["role"] == "bag" for n in nx.node_connected_component(graph, leaf)
            )
        ]

    def groups(self):
        """For each fabric, those that it is joined to."""
        live = {fabric: self.live_leaves(fabric) for fabric in self.fabrics}
        graph = self.graph.copy()
        for fabric, leaves in live.items():
            graph.add_node(fabric)
            graph.add_edges_from((fabric, leaf) for leaf in leaves)
        # A switch that has lost all its own leaves joins nothing to anything.
        for fabric in self.ring_order:
            own = [n for n, d in self.devices.items() if d["fabric"] == fabric]
            for part in list(nx.connected_components(self.graph.subgraph(own))):
                if not part & set(live[fabric]):
                    graph.remove_nodes_from(part)
        return [
            [other for other in self.fabrics if live[other] and nx.has_path(graph, fabric, other)]
            for fabric in self.fabrics
        ]

    def ring_members(self):
        gpus = {own: sum(self.gpus[n] for n in self.live_leaves(own)) for own in self.fabrics}
        largest = max(self.groups(), key=lambda group: sum(gpus[fabric] for fabric in group))
        return [fabric for fabric in largest if fabric not in self.stores]

    def ring_edges(self):
        members = self.ring_members()
        return list(zip(members, members[1:] + members[:1], strict=True)) if members[1:] else []

    def ring_gbps(self):
        if not self.ring_edges():
            return None
        if not self.follow(self.ring_edges()):
            return 0
        return min(
            self.cables[name]["gbps"] / load for (name, _), load in self.load.items() if load
        )

    def follow(self, pairs):
        """Fill `load` with 1 Gb/s between each pair of fabrics. Returns whether all arrives."""
        self.load = Counter()
        self.dropped = 0
        self.to_spray = Counter()
        self.looked_up = {}
        for source, target in pairs:
            senders = sorted(self.planes.get(source, ())) or self.live_leaves(source)
            receivers = self._receivers(target)
            for sender in senders:
                for receiver, prefix in receivers:
                    self._send(sender, receiver, prefix, 1 / len(senders) / len(receivers))
        for (rdsw, edsw, outward), flow in self.to_spray.items():
            if self.devices[edsw]["role"] == "edsw":
                self._spray(rdsw, edsw, flow, outward)
        return not self.dropped

    def _receivers(self, fabric):
        """Each live leaf with its prefix; or a hall's core, with one for each set of borders."""
        own = {ip_network(r["prefix"]): r for r in self.prefixes if r["fabric"] == fabric}
        if fabric in self.stores:
            prefixes = [prefix for prefix, row in own.items() if row["kind"] == "existing"]
            distinct = {frozenset(self.advertisers[prefix]): prefix for prefix in prefixes}
            return [(f"{fabric}-core", prefix) for prefix in distinct.values()]
        hosts = {row["device"]: prefix for prefix, row in own.items()}
        return [(leaf, hosts[leaf]) for leaf in self.live_leaves(fabric)]

    def _look_up(self, router, prefix):
        if (router, prefix) not in self.looked_up:
            table = self.tables[router]
            matches = [known for known in table if within(prefix, known)]
            hops = table[max(matches, key=lambda known: known.prefixlen)] if matches else {}
            self.looked_up[router, prefix] = hops
        return self.looked_up[router, prefix]

    def _send(self, sender, receiver, prefix, share):
        def router(leaf):
            return leaf if leaf in self.routers else f"{self.devices[leaf]['fabric']}-core"

        flows = {router(sender): share}
        for _ in range(20):
            flows.pop(router(receiver), None)
            following = Counter()
            for at, flow in flows.items():
                hops = self._look_up(at, prefix)
                self.dropped += not hops
                for name, weight in hops.items():
                    part = flow * weight / sum(hops.values())
                    following[self.sessions[at][name]] += part
                    if not name.startswith("core:"):
                        self.load[name, at] += part
                    elif self.routers[at]["fabric"] in self.stores:
                        continue
                    elif at.endswith("-core"):
                        self.to_spray[sender, name[5:], True] += part
                    else:
                        self.to_spray[receiver, at, False] += part
            flows = following
        assert not flows, "a forwarding loop"

    def _spray(self, rdsw, edsw, flow, outward):
        paths = self.cell_paths(rdsw, edsw)
        self.dropped += not paths
        for hops in paths:
            for name, near, far in hops:
                self.load[name, near if outward else far] += flow / len(paths)

    def bound_gbps(self, speeds=None):
        flows = []
        for source, target in self.ring_edges():
            graph = nx.DiGraph()
            for name, cable in self.cables.items():
                a, b = cable["a_device"], cable["b_device"]
                if name not in self.drained and self.devices[a]["fabric"] in (source, target, None):
                    for near, far in ((a, b), (b, a)):
                        before = graph.get_edge_data(near, far, {"capacity": 0})["capacity"]
                        gbps = round(cable["gbps"] * (speeds or {}).get(name, 1))
                        graph.add_edge(near, far, capacity=before + gbps)
            graph.add_edges_from(("in", leaf) for leaf in self.members(source, "rtsw", "rdsw"))
            graph.add_edges_from((leaf, "out") for leaf in self.members(target, "rtsw", "rdsw"))
            flows.append(nx.maximum_flow_value(graph, "in", "out"))
        return min(flows, default=None)


class ConfiguredBgp(SlowBgp):
    """Each router runs its own config. A drained cable's first end drains it in its own way.

    A DSF's cells are in no config, so its ring is not followed: an EDSW is taken to originate its
    fabric's prefixes for as long as cells reach it.
    """

    def __init__(self, plan, configs, failed=(), drained=()):
        self.configs = configs
        self.peer_address = {}
        super().__init__(plan, None, failed, drained)

    def _connect(self, name, a, b):
        if name not in self.cables:
            self.fed.add(b)
            return
        for near, far, end in ((a, b, "b"), (b, a, "a")):
            address = str(ip_interface(self.cables[name][f"{end}_address"]).ip)
            neighbour = self.configs[near].neighbours.get(address, {})
            if neighbour.get("asn") != self.configs[far].asn or "group" not in neighbour:
                return
            self.peer_address[name, near] = address
        super()._connect(name, a, b)

    def _add_dsf_cores(self):
        self.fed = set()
        super()._add_dsf_cores()
        for name, config in self.configs.items():
            self.routers[name] |= {"asn": config.asn, "router_id": config.router_id}

    def _origins(self, row):
        prefix = ip_network(row["prefix"])
        return [
            name
            for name, config in self.configs.items()
            if prefix in config.originates
            and (row["kind"] == "hosts" or prefix in config.discards)
            and (name in self.fed or self.devices[name]["role"] != "edsw")
        ]

    def _discarding(self, row):
        prefix = ip_network(row["prefix"])
        return [name for name, config in self.configs.items() if prefix in config.discards]

    def _cross(self, name, router, row, best, paths):
        prefix, peer = ip_network(row["prefix"]), self.sessions[router][name]
        sender, hearer = self.configs[router], self.configs[peer]
        to, back = self.peer_address[name, router], self.peer_address[name, peer]
        if not (sender.speaks(to, prefix.version) and hearer.speaks(back, prefix.version)):
            return None
        drainer = self.cables[name]["a_device"] if name in self.drained else None
        fib = self.tables[router]
        route = sender.send(to, prefix, best, list(paths.values()), fib, drainer == router)
        if route is None:
            return None
        route = replace(route.prepended(sender.asn), preference=100)
        return hearer.receive(back, prefix, route, drainer == peer)

    def _multipaths(self, router, row, equals):
        config, paths = self.configs[router], list(equals.items())
        if not config.mixes_as_paths:
            paths = [(name, route) for name, route in paths if route.path == paths[0][1].path]
        return dict(paths[: config.max_paths[ip_network(row["prefix"]).version]])

    def _next_hops(self, router, paths):
        weighted = self.configs[router].weighted and total_bytes(paths.values())
        return {name: route.bandwidth if weighted else 1 for name, route in paths.items()}

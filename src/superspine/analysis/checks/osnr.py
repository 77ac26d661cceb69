"""A coherent route's signal over noise, from GNPy's models of fibre and amplifiers.

Each band is taken to be full, as it may one day be. At each end a mux and an amplifier stand
between the optic and the fibre, and every amplifier makes up the loss before it.
"""

import importlib.util
import math
from collections import namedtuple
from functools import cache
from typing import Any

from superspine.design.design import Design
from superspine.network.network import FibreRoute, Span
from superspine.spec.catalog.hardware import Band

# Standard single-mode fibre, ITU-T G.652.
FIBRE = {"dispersion": 1.67e-5, "effective_area": 83e-12, "pmd_coef": 1.265e-15}
# Assumed: what the optic sends into the mux.
TRANSMIT_DBM = 0
UNLIMITED_DB = 10_000
NoiseFigure = namedtuple("NoiseFigure", "nf0")


def osnr_margin_db(design: Design, span: Span, route: FibreRoute) -> float | None:
    """Of the worst channel. None without GNPy, or if the catalogue lacks a figure."""
    catalog, line = design.network.catalog, design.lines[route]
    optic, system = catalog.optics[route.trunk.optic], catalog.line_system
    needed_db = optic.needs_osnr_db.get(route.trunk.gbps)
    bands = [band for band in optic.bands if band.name in line.bands]
    if not (bands and needed_db and optic.symbols_gbaud and importlib.util.find_spec("gnpy")):
        return None
    length_km, loss_db = route.spec.length_m / 1000, route.spec.loss_db
    if loss_db is None:
        loss_db = length_km * system.loss_db_per_km
        loss_db += catalog.fibre.protection_loss_db * span.spec.protected
    # What is lost beyond the fibre's own is taken to be in connectors, at each section's end.
    db_per_km = max(min(system.loss_db_per_km, loss_db / length_km), 0.01)
    section = (length_km / line.sections, db_per_km, loss_db / line.sections)
    ends = (system.mux_loss_db, system.launch_dbm, system.transmitter_osnr_db)
    worst_db = min(
        _osnr_db(band, optic.symbols_gbaud, line.sections, section, ends, system.noise_figure_db)
        for band in bands
    )
    return round(worst_db - needed_db, 1)


@cache
def _osnr_db(
    band: Band,
    gbaud: float,
    sections: int,
    section: tuple[float, float, float],
    ends: tuple[float, float, float],
    noise_figure_db: float,
) -> float:
    from gnpy.core.elements import Fiber
    from gnpy.core.info import create_arbitrary_spectral_information
    from gnpy.core.utils import dbm2watt

    (length_km, db_per_km, loss_db), (mux_db, launch_dbm, transmitter_db) = section, ends
    spacing_hz = band.spacing_ghz * 1e9
    channels_hz = [band.first_ghz * 1e9 + step * spacing_hz for step in range(band.channels)]
    edges_hz = (channels_hz[0] - spacing_hz, channels_hz[-1] + spacing_hz)
    signal = create_arbitrary_spectral_information(
        channels_hz,
        pch=dbm2watt(TRANSMIT_DBM - mux_db),
        baud_rate=min(gbaud * 1e9, spacing_hz),
        slot_width=spacing_hz,
        tx_osnr=transmitter_db,
        tx_power=dbm2watt(TRANSMIT_DBM),
    )
    signal = _amplifier(launch_dbm - TRANSMIT_DBM + mux_db, noise_figure_db, edges_hz)(signal)
    params = FIBRE | {"length": length_km, "length_units": "km", "loss_coef": db_per_km}
    params |= {"con_in": 0, "con_out": max(loss_db - length_km * db_per_km, 0)}
    for _ in range(sections):
        fibre = Fiber(uid="fibre", params=params)
        fibre.ref_pch_in_dbm = launch_dbm
        signal = _amplifier(loss_db, noise_figure_db, edges_hz)(fibre(signal))
    line_db = float(signal.opt_gsnr_db.min())
    return -10 * math.log10(10 ** (-line_db / 10) + 10 ** (-transmitter_db / 10))


def _amplifier(gain_db: float, noise_figure_db: float, edges_hz: tuple[float, float]) -> Any:
    from gnpy.core.elements import Edfa
    from gnpy.core.parameters import EdfaParams

    params = EdfaParams.default_values | {
        "type_def": "fixed_gain",
        "nf_model": NoiseFigure(noise_figure_db),
        "f_min": edges_hz[0],
        "f_max": edges_hz[1],
        "gain_min": 0,
        "gain_flatmax": gain_db,
        "p_max": UNLIMITED_DB,
        "dgt": [1, 1],
    }
    operational = {"gain_target": gain_db, "tilt_target": 0, "out_voa": 0}
    return Edfa(uid="amplifier", params=params, operational=operational)

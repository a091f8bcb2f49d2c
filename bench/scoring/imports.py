"""Other tools' output from real machines: the XDP project's benchmark notes.

Each truth is one that an experiment in those notes shows, or that their authors state. Cases whose
limit is only inferred from their own figures are left out. Options give what the notes say of the
set-up, but for the PCIe link, which is that of the card.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from scoring.rule import Cause, Truth, planted, unknowable
from support import ROOT

DATA = Path(os.environ.get("WHYSTALL_DATA", ROOT.parent / "shared/data")) / "pcie"
MLX5 = "--link gen3x16 --driver mlx5 --speed 100G"
CPU = Cause("cpu")
DDIO = Cause("memory cpu", "DDIO|cache")


@dataclass(frozen=True)
class Import:
    name: str
    files: str
    options: str
    truth: Truth

    def arguments(self) -> list[str | Path]:
        return [*self.options.split(), *sorted(DATA.glob(self.files))]


IMPORTS = [
    # CQE compression lifts 86 Mpps to 108.
    Import("pcie", "cases/c01/*", "", planted(Cause("pcie"))),
    Import("pcie-curve", "scaling/xdp_drop_cqe_compress_off.csv", f"{MLX5} --offered 100M",
           planted(Cause("pcie"))),
    # Compression changes nothing, and each core adds to the rate.
    Import("redirect", "cases/c03/*", "", planted(CPU)),
    Import("iptables-curve", "scaling/iptables_cpu_limited.csv", MLX5, planted(CPU)),
    # Without retpolines 7.4 Mpps become 11.9.
    Import("retpolines", "cases/c07/*", "", planted(CPU)),
    # Smaller rings lift 68 Mpps to 86, 51 to 69, and 30 to 46.
    Import("ddio", "cases/c05/*", "", planted(DDIO)),
    Import("ddio-tx-curve", "scaling/xdp_tx_ring512.csv", MLX5, planted(DDIO)),
    Import("ddio-redirect-curve", "scaling/xdp_redirect_by_ring_size.csv", MLX5, planted(DDIO)),
    # These the authors state.
    Import("full-link", "cases/c04/*", "", planted(Cause("link"))),
    # The kernel's counters of a port that DPDK drives show neither its rings nor its pollers.
    Import("pcie-under-dpdk", "cases/c06/*", "", unknowable(Cause("pcie io-path"))),
    # Rates alone; the limit is in the card's data sheet.
    Import("nic-packet-rate", "cases/c11/*", "", unknowable(Cause("io-path"))),
    # The notes do not give the generator's rate.
    Import("generator-curve", "scaling/dpdk_generator_limited.csv", MLX5,
           unknowable(Cause("none"))),
]

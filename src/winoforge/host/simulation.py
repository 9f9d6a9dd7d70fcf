"""A build's `csim` or `sim`, which answers only for as long as it is the opened network's."""

from pathlib import Path

import numpy as np

from winoforge.engines.csim import run_csim
from winoforge.engines.identity import Identity, checked_identity
from winoforge.engines.sim import run_sim
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import IntNetwork
from winoforge.quantize.reference import run_network
from winoforge.quantize.vectors import extreme_inputs
from winoforge.runtime.layout import Integers

# How each is run, and the folders that it reads.
SIMULATORS = {"csim": (run_csim, ("csim",)), "sim": (run_sim, ("sim", "rtl"))}


class Simulation:
    def __init__(self, build: Path, name: str, network: IntNetwork, digest: str) -> None:
        """`digest` is that of the file from which `network` was read."""
        self._build, self._name, self._network, self._digest = build, name, network, digest
        self._simulate, self._parts = SIMULATORS[name]
        if self._identities() is None:
            self.run(extreme_inputs(network.graph)[-1:])

    def run(self, batch: Integers) -> Integers:
        identities = self._identities()
        if identities is None:
            return self._run_beside_the_reference(batch)
        try:
            return self._simulate(self._build, batch)
        finally:
            # A build may have replaced files meanwhile.
            if self._identities() != identities:
                raise self._refusal("was built again while it ran")

    def _run_beside_the_reference(self, batch: Integers) -> Integers:
        """Format 1 has no identity. One probe could miss a changed weight, so all is compared."""
        try:
            outputs = self._simulate(self._build, batch)
        except (WinoforgeError, OSError, ValueError) as error:
            raise self._refusal(f"cannot run this network ({error})") from error
        if not np.array_equal(outputs, run_network(self._network, batch)):
            raise self._refusal("gives other scores than quantized.npz, so it is another build's")
        return outputs

    def _identities(self) -> list[Identity] | None:
        try:
            found = [checked_identity(self._build / part) for part in self._parts]
            if None not in found and not any(each and each.network for each in found):
                # No part holds a trained value, so the simulator loads them.
                found.append(checked_identity(self._build / "weights"))
        except (OSError, ValueError) as error:
            raise self._refusal(f"is incomplete or altered ({error})") from error
        known = [identity for identity in found if identity]
        if any(identity.network not in (None, self._digest) for identity in known):
            raise self._refusal("was built for another quantized.npz than the one that was opened")
        if len({identity.logic for identity in known}) > 1:
            raise self._refusal("was compiled from other logic than rtl/ or the weights are for")
        return known if len(known) == len(found) else None

    def _refusal(self, fault: str) -> WinoforgeError:
        return WinoforgeError(
            f"{self._build / self._name}: {fault}. Run `doit {self._name}`, and open it again."
        )

"""Runs a deployment folder's run.py against a simulated board, with every other package hidden."""

import json
import pkgutil
import runpy
import sys
from pathlib import Path


class OnlyThese:
    def __init__(self, *packages):
        self._allowed = {*sys.stdlib_module_names, *packages}

    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] not in self._allowed and not name.startswith("_sysconfigdata"):
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)


def patch(name, value):
    owner, _, attribute = name.rpartition(".")
    setattr(pkgutil.resolve_name(owner), attribute, value)


def main(folder, library, workshop, pictures):
    kind = json.loads((folder / "accelerator.json").read_text())["hardware"]["kind"]
    own = ["serial"] if kind == "ecp5" else []
    sys.meta_path.insert(0, OnlyThese("numpy", "PIL", "winoforge", "tests", *own))
    sys.path[:1] = [str(folder), str(Path(__file__).parents[2])]
    from tests.host import simulated, stand_ins

    options = []
    if kind == "pcie":
        card = simulated.Card(library, workshop / "rtl")
        options = ["--device", stand_ins.XdmaDriver(card, Path.cwd(), patch).device]
    elif kind == "zynq":
        sys.modules["pynq"] = stand_ins.Pynq(lambda: simulated.Card(library, workshop / "rtl"))
    else:
        mhz = json.loads((workshop / "plan.json").read_text())["boards"]["ulx3s"]["clock_mhz"]
        stand_ins.SerialPort(simulated.SerialBoard(library, workshop / "rtl", mhz / 3), patch)
        options = ["--device", "port"]

    patch("winoforge.runtime.selftest.BOARD_SECONDS", 0)
    run = runpy.run_path(str(folder / "run.py"))["main"]
    for command in (["predict", str(pictures), "--out", "scores.npy"], ["selftest"]):
        sys.argv = ["run.py", *command, *options]
        assert run() == 0
    for name, module in sys.modules.items():
        assert not name.startswith("winoforge") or Path(module.__file__).is_relative_to(folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

import shutil

import pytest

from tests.host.project import declared_steps, run_steps, tiny_network, write_project
from tests.loadable.trainings import dense_network
from tests.networks import int_network, stack


def other_network():
    """Its layers have the first network's names. It has a branch, a table and 11-bit values."""
    layers = stack(
        (4, 3, 2),
        ("conv", "conv", {"filters": 2}),
        ("wf_table", "lookup", {}),
        ("sum", "add", {"inputs": ("conv", "wf_table")}),
        ("dense", "dense", {"filters": 3}),
        bits=11,
        zero_point=3,
    )
    return int_network(layers, 5)


@pytest.fixture(scope="session")
def cores(tmp_path_factory):
    """Exported folders by name, the last with loadable weights. Their projects are gone."""
    folders = {}
    for name, network, hardware in (
        ("camera", tiny_network(), {"multipliers": 3}),
        ("Radar_2", other_network(), {"multipliers": 8}),
        ("sonar", dense_network(), {"multipliers": 1, "weights": "loadable"}),
    ):
        root = tmp_path_factory.mktemp("project")
        write_project(root, network)
        steps = declared_steps(root, network, (), name=name, **hardware)
        loading = ["identity", "weights"] if "weights" in hardware else []
        run_steps(root, steps, "vectors", "plan", "rtl", "core", *loading, "ip")
        folders[name] = shutil.copytree(root / "build/ip", tmp_path_factory.mktemp("copy") / name)
        shutil.rmtree(root)
    return folders

"""The `train:<n>` stage. It imports no planner or quantiser, so their edits retrain nothing."""

from pathlib import Path

from winoforge.config.training import TrainSettings
from winoforge.data.store import Dataset
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.runner.job import Job
from winoforge.search.inherit import inherit
from winoforge.train.history import HISTORY, WEIGHTS
from winoforge.train.start import start_tensorflow


def train(job: Job) -> None:
    """Inputs: `data`, and `parent` if the candidate starts from a trained network's filters."""
    network = Network.model_validate(job.params["network"])
    given = job.params["train"]
    settings = None if given is None else TrainSettings.model_validate(given)
    data = Dataset.open(job.inputs["data"])
    parent = job.inputs.get("parent")
    start = inherit(TrainedNetwork.load(parent), network) if parent else {}

    start_tensorflow(job.params["threads"], settings.device if settings else "cpu")
    from winoforge.train.fit import fit

    trained, history = fit(network, start, data, settings, job.params["seed"], job.progress)
    history = history.model_copy(update={"inherited_layers": tuple(start)})
    folder = Path(job.params["folder"])
    trained.save(job.output(folder / WEIGHTS))
    job.output(folder / HISTORY).write_text(history.model_dump_json(indent=1) + "\n")

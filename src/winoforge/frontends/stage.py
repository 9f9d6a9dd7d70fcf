"""The `import` stage: a trained model file, in the project's own format."""

from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model
from winoforge.network.graph import TrainedNetwork
from winoforge.runner.job import Job


def import_model(job: Job) -> None:
    cut, size = (job.params.get(key, ()) for key in ("outputs", "input_size"))
    model = load_model(job.inputs["model"], outputs=cut, input_size=size)
    if not isinstance(model, TrainedNetwork):
        raise WinoforgeError(f"{job.inputs['model']}: holds no weights.")
    model.save(job.output("build/imported.npz"))

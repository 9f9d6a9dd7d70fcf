"""The `aware` task."""

from threadpoolctl import threadpool_limits

from winoforge.config.quantize import QuantizeSettings
from winoforge.data.store import Dataset
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import lower
from winoforge.quantize.prepare import prepare
from winoforge.quantize.view import View
from winoforge.runner.job import Job
from winoforge.train.start import start_tensorflow


def aware(job: Job) -> None:
    """Starts from the network that `quantize` would make."""
    settings = QuantizeSettings.model_validate(job.params["quantize"])
    dataset = Dataset.open(job.inputs["data"])
    network = lower(TrainedNetwork.load(job.inputs["trained"]))
    job.progress("calibrating")
    # How BLAS shares a product among threads changes the last bits of a float sum.
    with threadpool_limits(1):
        prepared = prepare(network, dataset, settings)
        start = prepared.with_settings(settings)
    assert settings.aware
    assert prepared.calibration

    start_tensorflow(settings.aware.threads, "cpu")
    from winoforge.aware.fit import fit
    from winoforge.aware.losses import loss_for

    splits = (prepared.screening.train, View.of(dataset.split("validation")))
    loss = loss_for(dataset, start.graph)
    fixed, history = fit(
        start, prepared.calibration, splits, settings.aware, loss, job.params["seed"], job.progress
    )
    if not history.kept_epoch:
        job.warn(
            "No epoch of quantize.aware did better than plain rounding, so that is kept. Lower "
            "quantize.aware.learning_rate, raise its epochs, or remove the key."
        )
    fixed.save(job.output("build/aware.npz"))
    job.output("build/aware.json").write_text(history.model_dump_json(indent=1) + "\n")

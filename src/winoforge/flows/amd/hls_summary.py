"""The `hls:<layer>` task: every part's figures in one file, held against the plan's."""

from collections.abc import Iterator

from winoforge.errors import WinoforgeError
from winoforge.families.family import Family
from winoforge.families.table import FAMILIES
from winoforge.flows.amd.hls import HlsResult
from winoforge.flows.amd.hls_layout import result_file
from winoforge.flows.amd.hls_report import HlsResources
from winoforge.kernels.design import Design, load_layer
from winoforge.runner.job import Job


def summarise(job: Job) -> None:
    families = job.params["families"]  # by part
    if not families:
        raise WinoforgeError(
            "boards: Vitis HLS builds for an AMD part, but no AMD board is listed. "
            "Add one, such as kcu116."
        )
    design, _ = load_layer(job.inputs["layer"])
    parts = {}
    for part, family in families.items():
        result = HlsResult.load(job.inputs[f"part:{part}"]).parts[part]
        warnings = list(_departures(design, FAMILIES[family], result.synthesis.used))
        for warning in warnings:
            job.warn(f"{design.id} on {part}: {warning}")
        parts[part] = result.model_copy(update={"warnings": (*result.warnings, *warnings)})
    HlsResult(id=design.id, parts=parts).save(job.output(result_file(design.id)))


def _departures(design: Design, family: Family, used: HlsResources) -> Iterator[str]:
    kernel = design.kernel
    if used.dsp != kernel.multipliers:
        yield (
            f"Vitis HLS estimates {used.dsp} DSPs, where the plan has {kernel.multipliers}. "
            "Vivado's count is in bitstream.json."
        )
    blocks = kernel.blocks(design.buffer_rows, family, cpp=True)
    if used.bram_18k / 2 > blocks:
        advice = " If its ROMs are too wide, set vendor.narrow_roms: true."
        yield (
            f"Vitis HLS estimates {used.bram_18k / 2:g} block RAMs, where the plan has {blocks:g}."
            + (advice if kernel.weight_ports() and not kernel.loading else "")
        )

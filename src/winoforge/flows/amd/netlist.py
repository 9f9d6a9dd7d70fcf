"""The pipeline as a block design: a cell for each layer, FIFO and fork, and the streams between."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from winoforge.kernels.design import Design
from winoforge.pipeline.layout import Link, Pipeline


@dataclass(frozen=True)
class Stream:
    name: str
    bits: int


@dataclass(frozen=True)
class Cell:
    name: str
    inner: str  # the module that does its work
    inputs: tuple[Stream, ...]
    outputs: tuple[Stream, ...]
    parameters: Mapping[str, int | str] = field(default_factory=dict)


@dataclass(frozen=True)
class Netlist:
    layers: dict[str, Cell]  # by id
    plumbing: list[Cell]  # FIFOs, forks, and what deals out any weights
    streams: dict[str, str]  # from each master to its slave, both as cell/interface


def netlist(pipeline: Pipeline) -> Netlist:
    result = Netlist({}, [], {})
    for layer in pipeline.designs:
        inputs = _streams("in", *layer.input_bits)
        inputs += (Stream("weights", 8),) if layer.loaded_bytes else ()
        outputs = _streams("out", layer.output_bits)
        result.layers[layer.id] = Cell(f"layer_{layer.id}", f"wf_layer_{layer.id}", inputs, outputs)
    branches: dict[str | None, list[Link]] = defaultdict(list)
    for link in pipeline.links:
        branches[link.source].append(link)
    for links in branches.values():
        for master, link in zip(_fan_out(result, links), links, strict=True):
            _join(result, master, link)
    if pipeline.loaded:
        _deal_weights(result, pipeline.loaded)
    return result


def _deal_weights(result: Netlist, layers: list[Design]) -> None:
    name, outputs = "deal_weights", _streams("out", *[8] * len(layers))
    sizes = ", ".join(f"32'd{layer.loaded_bytes}" for layer in reversed(layers))
    parameters: dict[str, int | str] = {"WAYS": len(layers), "BYTES": f"{{{sizes}}}"}
    result.plumbing.append(Cell(name, "wf_deal", _streams("in", 8), outputs, parameters))
    result.streams["shell/weights"] = f"{name}/in0"
    for output, layer in zip(outputs, layers, strict=True):
        result.streams[f"{name}/{output.name}"] = f"layer_{layer.id}/weights"


def _fan_out(result: Netlist, links: list[Link]) -> list[str]:
    """A master for each of one source's links."""
    source, bits = links[0].source, links[0].bits
    master = "shell/to_core" if source is None else f"layer_{source}/out0"
    if len(links) == 1:
        return [master]
    name = "input_fork" if source is None else f"fork_{source}"
    outputs = _streams("out", *[bits] * len(links))
    parameters = {"WIDTH": bits, "WAYS": len(links)}
    result.plumbing.append(Cell(name, "wf_fork", _streams("in", bits), outputs, parameters))
    result.streams[master] = f"{name}/in0"
    return [f"{name}/{output.name}" for output in outputs]


def _join(result: Netlist, master: str, link: Link) -> None:
    if link.depth:
        name = "output_fifo" if link.sink is None else f"fifo{link.port}_{link.sink}"
        inputs, outputs = _streams("in", link.bits), _streams("out", link.bits)
        parameters = {"WIDTH": link.bits, "DEPTH": link.depth}
        result.plumbing.append(Cell(name, "wf_fifo", inputs, outputs, parameters))
        result.streams[master] = f"{name}/in0"
        master = f"{name}/out0"
    result.streams[master] = (
        "shell/from_core" if link.sink is None else f"layer_{link.sink}/in{link.port}"
    )


def _streams(prefix: str, *widths: int) -> tuple[Stream, ...]:
    return tuple(Stream(f"{prefix}{index}", bits) for index, bits in enumerate(widths))

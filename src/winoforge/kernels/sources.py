"""How a kernel tells the two engines which hand-written sources to use, and with what constants."""

from dataclasses import dataclass, field

Parameters = dict[str, int | str | tuple[int, ...]]
Constants = dict[str, int]


@dataclass(frozen=True)
class Instance:
    module: str  # and, with .sv, its file in rtl_src/
    name: str
    parameters: Parameters
    ports: dict[str, str]  # to an expression; `clk` and `rst_n` are connected like any other


@dataclass(frozen=True)
class Rtl:
    """What lies between the layer's streams `given`, a lane set for each input, and `made`.

    The instance called `kernel` does the arithmetic, and has the wire `unused_activity`, which is
    {blocked, busy}. With no instances at all, the layer passes its input through.

    An instance that reads weights or settings has `load` on its port `load`; see wf_load.sv.
    """

    instances: tuple[Instance, ...]
    streams: dict[str, int] = field(default_factory=dict)  # further ones, with their bits
    wires: dict[str, int] = field(default_factory=dict)
    unread: tuple[str, ...] = ()  # those of the wires that nothing reads


@dataclass(frozen=True)
class Hls:
    """The layer calls `function(inputs..., output, weights...)`.

    In place of the weights, a loadable layer gives a queue of bytes for each of its settings, and
    then for each of its weight ports.
    """

    header: str  # in hls_src/
    function: str  # in the namespace wf, with its template arguments
    sections: dict[str, Constants]  # of the struct Config, by the comment above each
    output_first: bool = False  # for a function that takes any number of inputs


def stream(port: str, name: str) -> dict[str, str]:
    """Connects a module's `<port>_data`, `_valid` and `_ready` to a stream."""
    return {f"{port}_{signal}": f"{name}_t{signal}" for signal in ("data", "valid", "ready")}


def stage(
    module: str, name: str, parameters: Parameters, source: str, sink: str, **more: str
) -> Instance:
    """A module between two streams."""
    ports = {"clk": "clk", "rst_n": "rst_n", **stream("in", source), **more, **stream("out", sink)}
    return Instance(module, name, parameters, ports)

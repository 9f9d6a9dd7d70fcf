"""The logic, the memories and the sources of the stage that `window.py` sizes and times."""

from collections.abc import Iterator
from math import prod

from winoforge.families.resources import Memory
from winoforge.ir.geometry import ceil_div
from winoforge.kernels.design import Design
from winoforge.kernels.logic import Logic
from winoforge.kernels.sources import Constants, Instance, Parameters, Rtl, stage, stream
from winoforge.kernels.window import (
    PIECE_STEP,
    WindowStage,
)


class Windowed(WindowStage):
    def count_logic(self, logic: Logic) -> None:
        window, columns = self.window, self.column_banks
        rows, pixel_bits = window.taps[0], window.channels * self.layer.input_format.bits
        taken = window.pixels * prod(window.taps) * pixel_bits
        levels = (rows - 1).bit_length() + (columns - 1).bit_length()
        logic.mux_bits += rows * columns * pixel_bits * levels
        logic.registers += rows * columns * pixel_bits + taken
        address_bits = prod(self.map[1:]).bit_length()
        logic.control(25 * self.unroll.eager)
        logic.control(120 + 16 * address_bits + (rows * columns + rows + columns) * address_bits)

    def buffers(self, buffer_rows: int) -> Iterator[Memory]:
        (_, width, channels), window = self.map, self.window
        row_words = ceil_div(width, self.column_banks) * channels // window.channels
        yield Memory(
            "buffers",
            window.channels * self.layer.input_format.bits,
            buffer_rows // window.taps[0] * row_words,
            window.taps[0] * self.column_banks,
        )

    def behind_window(self, design: Design, *instances: Instance, **streams: int) -> Rtl:
        """The window stage gives the stream `window`, and in `on_map` which taps are no padding."""
        layer, window = self.layer, self.window
        parameters: Parameters = {
            "BITS": layer.input_format.bits,
            "HEIGHT": self.map[0],
            "WIDTH": self.map[1],
            "DEPTH": self.map[2],
            "EXTENT_ROWS": window.extent[0],
            "EXTENT_COLUMNS": window.extent[1],
            "PIECE_ROWS": window.pieces[0],
            "PIECE_COLUMNS": window.pieces[1],
            "PIECE_STEP": PIECE_STEP,
            "DILATION_ROWS": window.dilation[0],
            "DILATION_COLUMNS": window.dilation[1],
            "PARTS": window.parts,
            "STRIDE_ROWS": window.stride[0],
            "STRIDE_COLUMNS": window.stride[1],
            "PAD_TOP": layer.padding[0],
            "PAD_LEFT": layer.padding[2],
            "PAD_VALUE": self.pad_value,
            "OUT_HEIGHT": window.positions[0],
            "OUT_WIDTH": window.positions[1],
            "REPEATS": window.repeats,
            "BUFFER_ROWS": design.buffer_rows,
            "EAGER": self.unroll.eager,
            "WRITE_PIXELS": self.unroll.write_pixels,
            "PIXELS": window.pixels,
            "ROWS": window.taps[0],
            "COLUMNS": window.taps[1],
            "CHANNELS": window.channels,
        }
        settings = self.settings()
        loads = self.layer.loadable and "padding" in settings and any(layer.padding)
        if loads:
            parameters["PAD_PLACE"] = len(settings.get("limits", ()))
        before, between = self._extension() if self.extended else ((), {})
        source = stream("in", "whole" if before else "given")
        ports = {"clk": "clk", "rst_n": "rst_n", **source, "en": "window_tready"}
        ports |= {"out_data": "window_tdata", "out_on_map": "on_map", "out_valid": "window_tvalid"}
        ports["load"] = "load" if loads else "1'b0"
        taps = window.pixels * prod(window.taps)
        read = any("on_map" in instance.ports.values() for instance in instances)
        return Rtl(
            (*before, Instance("wf_window", "window", parameters, ports), *instances),
            {**between, "window": taps * window.channels * layer.input_format.bits, **streams},
            {"on_map": taps},
            () if read else ("on_map",),
        )

    def _extension(self) -> tuple[tuple[Instance, ...], dict[str, int]]:
        """The stages and streams from `given` to `whole`, whose beats are a step's channels."""
        bits, lanes, word = self.layer.input_format.bits, self.input_lanes, self.window.channels
        beats: Parameters = {
            "GIVEN": self.layer.input_shape[2] // lanes,
            "BEATS": self.map[2] // lanes,
        }
        fields: Parameters = dict.fromkeys(("BITS", "IN_FIELD", "OUT_FIELD"), bits)
        return (
            stage("wf_extend", "extend", beats | {"WIDTH": lanes * bits}, "given", "extended"),
            stage(
                "wf_adapt",
                "gather",
                fields | {"IN_LANES": lanes, "OUT_LANES": word},
                "extended",
                "whole",
            ),
        ), {"extended": lanes * bits, "whole": word * bits}

    def step_parameters(self) -> Parameters:
        """For the module that takes the window's steps."""
        unroll = self.unroll
        taps = unroll.rows * unroll.columns
        return {
            "BITS": self.layer.input_format.bits,
            "PIXELS": unroll.pixels,
            "TAPS": taps,
            "CHANNELS": unroll.channels,
        }

    def layer_constants(self, design: Design) -> dict[str, Constants]:
        window, (top, _, left, _) = self.window, self.layer.padding
        pairs = {
            "Window": window.extent,
            "Stride": window.stride,
            "Position": window.positions,
            "Tap": window.taps,
            "Piece": window.pieces,
        }
        return super().layer_constants(design) | {
            "The window. Taps, channels and pixels are those of one step.": {
                **{
                    name + axis: size
                    for name, pair in pairs.items()
                    for axis, size in zip(("Rows", "Columns"), pair, strict=True)
                },
                "PieceStep": PIECE_STEP,
                "DilationRows": window.dilation[0],
                "DilationColumns": window.dilation[1],
                "ChannelParts": window.parts,
                "GivenChannels": self.layer.input_shape[2],
                "WindowChannels": window.channels,
                "WindowPixels": window.pixels,
                "WritePixels": self.unroll.write_pixels,
                "Repeats": window.repeats,
                "BufferRows": design.buffer_rows,
                "PadTop": top,
                "PadLeft": left,
                "PadValue": self.pad_value,
            }
        }

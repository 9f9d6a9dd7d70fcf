"""The `quantize` section."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
    model_serializer,
    model_validator,
)

from winoforge.frozen import Frozen

MIN_BITS, MAX_BITS = 4, 16
Bits = Annotated[int, Field(ge=MIN_BITS, le=MAX_BITS)]


def _one_message(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    try:
        return handler(value)
    except ValueError:
        raise ValueError(f"must be a whole number from {MIN_BITS} to {MAX_BITS}, or auto") from None


def parse_fixed_point(text: object) -> tuple[int, int]:
    """The total and the fraction bits of `ap_fixed<W,I>`."""
    match = re.fullmatch(r"ap_fixed<\s*(\d\d?)\s*,\s*(\d\d?)\s*>", str(text))
    if not match or not max(int(match[2]), MIN_BITS) <= int(match[1]) <= MAX_BITS:
        raise ValueError(
            f'format must be like "ap_fixed<16,8>", in quotes, with {MIN_BITS} to {MAX_BITS} bits '
            "in all and no more than that before the point"
        )
    return int(match[1]), int(match[1]) - int(match[2])


class LayerBits(Frozen):
    bits: Bits | None = None  # both of the next two
    weight_bits: Bits | None = None
    activation_bits: Bits | None = None  # of the layer's output


class AwareSettings(Frozen):
    epochs: int = Field(10, ge=1)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(0.003, gt=0, le=1)  # its peak, as a share of a filter's weights
    flip: bool = True  # left to right
    shift: float = Field(0.125, ge=0, le=0.5)  # of the image's side, either way
    # Sums are split by thread, so the count is part of the result.
    threads: int = Field(2, ge=1, le=256)


class QuantizeSettings(Frozen):
    """The most specific width wins. `auto` chooses those that no other key fixes."""

    bits: Annotated[Bits | Literal["auto"], WrapValidator(_one_message)] = 8
    weight_bits: Bits | None = None
    activation_bits: Bits | None = None
    input_bits: Bits | None = None
    layers: dict[str, LayerBits] = Field(default_factory=dict)
    format: str | None = None  # one fixed-point type for everything, with no calibration
    calibration_images: int = Field(1024, ge=1, le=65536)
    max_accuracy_drop: float = Field(0.01, ge=0, le=1)
    aware: AwareSettings | None = None

    @field_validator("aware", mode="before")
    @classmethod
    def _take_yes_or_no(cls, value: Any) -> Any:
        return ({} if value else None) if isinstance(value, bool) else value

    @model_validator(mode="after")
    def _aware_needs_widths(self) -> Self:
        if self.aware and (self.format or self.bits == "auto"):
            other = "format" if self.format else "bits: auto"
            raise ValueError(f"aware cannot go with {other}. Set bits to a number in its place")
        return self

    @property
    def names_bits(self) -> bool:
        """Unless `bits` is written, a quantised file keeps its own widths."""
        return "bits" in self.model_fields_set

    @model_serializer(mode="wrap")
    def _leave_bits_unnamed(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if key != "bits" or self.names_bits}

    @model_validator(mode="before")
    @classmethod
    def _take_bits_from_format(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("format") is not None:
            return {"bits": parse_fixed_point(data["format"])[0], **data}
        return data

    @model_validator(mode="after")
    def _format_stands_alone(self) -> Self:
        if self.format is None:
            return self
        bits, _ = parse_fixed_point(self.format)
        others = (self.weight_bits, self.activation_bits, self.input_bits, self.layers)
        if self.bits != bits or any(others):
            raise ValueError(
                f"format {self.format} sets every width to {bits}. "
                f"Set bits to {bits} or remove it, and remove the other widths"
            )
        return self

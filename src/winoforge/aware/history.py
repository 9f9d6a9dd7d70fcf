"""The record of quantisation-aware training, as build/aware.json holds it."""

from typing import Literal

from winoforge.frozen import Frozen


class History(Frozen):
    version: Literal[1] = 1
    losses: tuple[float, ...]  # of each epoch
    validation_losses: tuple[float, ...]  # before training, and then after each epoch
    kept_epoch: int  # counted from 1; 0 means that none was better than the start

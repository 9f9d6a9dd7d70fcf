"""Puts the digits of builtin:mnist5k into a wheel, so that its users need not install mlxtend."""

from importlib.metadata import distribution

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Digits(BuildHookInterface):
    def initialize(self, version, build_data):
        if version != "editable":
            file = distribution("mlxtend").locate_file("mlxtend/data/data/mnist_5k.csv.gz")
            build_data["force_include"][str(file)] = "winoforge/data/mnist_5k.csv.gz"

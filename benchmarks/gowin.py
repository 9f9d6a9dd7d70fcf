"""Really routes a small network for the Tang Nano 20K, and then gives it new weights.

python -m benchmarks.gowin [FOLDER]
"""

from benchmarks.small_route import route

if __name__ == "__main__":
    route(__doc__, "tangnano20k", {"multipliers": 4, "algorithm": "direct"})

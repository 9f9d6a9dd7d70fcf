"""Stands before the compiler in Verilator's makefiles, so that its library is compiled once."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

folder, *command = sys.argv[1:]
if not re.search(r"/include/verilated\w*\.cpp$", command[-1]):
    os.execvp(command[0], command)

# The library reads no macro of a test's own.
words = [word for word in command if not re.match(r"-D(?!V[ML]_|NDEBUG|_)", word)]
kept = Path(folder, hashlib.sha256(repr(words).encode()).hexdigest())
target = command[command.index("-o") + 1]
if kept.exists():
    shutil.copyfile(kept, target)
else:
    subprocess.run(command, check=True)
    shutil.copyfile(target, kept)

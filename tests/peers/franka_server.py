"""Serves the arm in a JSON file with franka-sim, on loopback and with its motion limits enforced.

With a second argument, it also enforces its limits on lost packets.
"""

import json
import os
import sys
from pathlib import Path

from franka_sim import FrankaSimServer
from mjcf import describe

model = Path(sys.argv[1]).with_suffix(".xml")
model.write_text(describe(json.loads(Path(sys.argv[1]).read_text()), 'integrator="implicitfast"'))
os.environ["FR3_MJCF"] = str(model)
FrankaSimServer(host="127.0.0.1", enforce_motion_limits=True, enforce_comm_constraints=len(sys.argv) > 2).start()

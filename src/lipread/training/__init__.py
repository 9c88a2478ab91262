"""Training the network. Needs the `train` extra."""

import os

# Read as PyTorch loads. Its idle threads would spin, and on a busy machine take cores from the one with work to do.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

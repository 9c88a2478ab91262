"""From the network's per-frame outputs to words, phrases and confidence."""

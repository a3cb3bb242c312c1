"""Each feature's speed through each interface, beside a baseline timed in the same run."""

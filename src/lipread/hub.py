"""Models that come from Hugging Face's hub."""

import os


def silence_hub() -> None:
    """Its client reports what is installed unless told not to, and reads that as it is first imported."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

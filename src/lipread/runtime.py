"""Running graphs with onnxruntime."""

import os
from pathlib import Path
from typing import Any

CPU = "CPUExecutionProvider"
GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")


def runtime() -> Any:
    # Read when the library loads, so it must be set first.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def gpus() -> list[str]:
    """Those that this build of onnxruntime can use. Its list also holds a remote service, which is never chosen."""
    return [provider for provider in GPUS if provider in runtime().get_available_providers()]


def session(graph: bytes | Path, threads: int = 1, gpu: bool = False) -> Any:
    """A graph given as bytes comes from a user's file, and one given by path from the store."""
    options = runtime().SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Patterns are kept for each input length, so they would grow without end.
    options.enable_mem_pattern = False
    # Idle threads would spin on the cores that decode video and run the other graphs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    if isinstance(graph, bytes):
        # A graph may name other files as its weights; nothing can be found below this.
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", os.devnull)
    return runtime().InferenceSession(graph, options, [*(gpus() if gpu else ()), CPU])

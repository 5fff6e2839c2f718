"""onnxruntime, set up for single steps."""

from __future__ import annotations

import contextlib
import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sideman.errors import SidemanError
from sideman.lazy import np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read at import

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
else:
    InferenceSession = Any  # other modules annotate with it, and need not load onnxruntime

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_NO_CUDA = "CUDA is not in use: {}. See docs/install.md, or leave out --provider cuda"


def open_session(model: Path | bytes, provider: str = "cpu", threads: int = 1) -> InferenceSession:
    """A session for an ONNX file or its bytes, on the CPU or on CUDA."""
    import onnxruntime

    wanted = _PROVIDERS[provider]
    if wanted not in onnxruntime.get_available_providers():
        raise SidemanError(_NO_CUDA.format("this onnxruntime has no GPU support"))
    if provider == "cuda":  # from NVIDIA's wheels; it prints each library that it cannot find
        with contextlib.redirect_stdout(io.StringIO()):
            onnxruntime.preload_dlls()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.force_spinning_stop", "1")  # only within a run
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    onnxruntime.set_default_logger_severity(4)
    try:
        session = onnxruntime.InferenceSession(model, options, [wanted], enable_fallback=False)
    except Exception as error:  # onnxruntime's errors share no other base
        cause = str(error).strip().splitlines()[0]
        message = (
            _NO_CUDA.format(cause) if provider == "cuda" else f"cannot load {model!s}: {cause}"
        )
        raise SidemanError(message) from None
    # A provider that fails to load is otherwise replaced by the CPU without an error.
    if session.get_providers()[0] != wanted:
        raise SidemanError(_NO_CUDA.format("onnxruntime found no working GPU and CUDA libraries"))
    return session


class Step:
    """One stream of steps through a session. `arrays` holds every input and output by name.

    They are bound once, which saves most of the cost of a call. `next_state` feeds `state`.
    """

    def __init__(self, session: InferenceSession, **inputs: np.ndarray) -> None:
        self._session, self._binding = session, session.io_binding()
        self.arrays: dict[str, np.ndarray] = {}
        for nodes, bind in (
            (session.get_inputs(), self._binding.bind_input),
            (session.get_outputs(), self._binding.bind_output),
        ):
            for node in nodes:
                array = inputs.get(node.name, np.zeros(node.shape, np.float32))
                self.arrays[node.name] = array
                bind(node.name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
        self._inputs_to_copy = [] if _on_cpu(session) else [n.name for n in session.get_inputs()]

    def run(self, *, keep_state: bool = True) -> None:
        for name in self._inputs_to_copy:  # a GPU takes its copy when an input is bound
            self._binding.bind_cpu_input(name, self.arrays[name])
        self._session.run_with_iobinding(self._binding)
        if keep_state and "state" in self.arrays:
            self.arrays["state"][...] = self.arrays["next_state"]


def _on_cpu(session: InferenceSession) -> bool:
    return bool(session.get_providers()[0] == _PROVIDERS["cpu"])

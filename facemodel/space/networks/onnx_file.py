"""A lab's own network, from an ONNX file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mien_io import MienError, did_you_mean

from ..settings import NetworkSettings
from .base import Backend, Run, explaining

# As ArcFace (Deng et al., 2019) and its successors are trained: 112 pixels with 35.2 between the eyes, from −1 to 1.
SIZE = 112
DEFAULTS = NetworkSettings(crop=3.18, mean=127.5, std=127.5, unit_length=True)


class OnnxFile(Backend):
    """The file says how large its input is and where the channels go. It does not say how to normalise them."""

    def __init__(self, settings: NetworkSettings, root: Path) -> None:
        import onnx

        self._path, self.configuration = root / settings.model, []
        if not self._path.is_file():
            raise MienError(f"{self._path}: no such file. A path is taken from the study's folder.")
        with explaining(f"{self._path} is not an ONNX file, or is damaged."):
            self._model = onnx.load_model_from_string(self._path.read_bytes())
        self.name, graph = self._path.name, self._model.graph
        self.weights = [self._path, *self._external_files()]
        constants = {tensor.name for tensor in graph.initializer}
        inputs = [value for value in graph.input if value.name not in constants]
        if len(inputs) != 1 or not graph.output:
            raise MienError(f"{self._path} has {len(inputs)} inputs. A coding needs a network with one, the picture.")
        self._input, self._output = inputs[0].name, str(settings.layer or graph.output[0].name)
        if self._output not in (names := [name for node in graph.node for name in node.output]):
            raise MienError(f"{self._path} has no value named {self._output!r}. {did_you_mean(self._output, names)}")
        self._read_input(inputs[0].type.tensor_type, settings)
        self.defaults = DEFAULTS.model_copy(update={"size": self.size[0]})
        if np.issubdtype(self._type, np.integer):  # such a network normalises its input itself
            self.defaults = self.defaults.model_copy(update={"mean": 0, "std": 1})

    @contextmanager
    def running(self) -> Iterator[Run]:
        import onnx
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # its errors are raised too
        if self._output not in [value.name for value in self._model.graph.output]:
            self._model.graph.output.add().name = self._output
        with explaining(f"{self._path} cannot be loaded."):
            onnx.load_external_data_for_model(self._model, str(self._path.parent))
            session = onnxruntime.InferenceSession(self._model.SerializeToString(), options, ["CPUExecutionProvider"])

        def run(pixels: np.ndarray) -> np.ndarray:
            batch = np.array([pixels.transpose(2, 0, 1) if self._channels_first else pixels] * self._batch, self._type)
            with explaining(f"{self._path} cannot code a picture of {self.size[1]} × {self.size[0]} pixels."):
                return np.asarray(session.run([self._output], {self._input: batch})[0]).reshape(self._batch, -1)[0]

        yield run

    def _read_input(self, tensor: Any, settings: NetworkSettings) -> None:
        import onnx

        shape = [max(dimension.dim_value, 0) for dimension in tensor.shape.dim]  # 0 where any length will do
        if len(shape) != 4 or not {shape[1], shape[3]} & {1, 3}:
            raise MienError(
                f"{self._path} takes an input of the shape {[length or 'any' for length in shape]}. A picture's is "
                "[batch, channels, height, width] or [batch, height, width, channels], with 1 or 3 channels."
            )
        self._batch, self._channels_first = shape[0] or 1, shape[1] in (1, 3)
        channels, height, width = shape[1:] if self._channels_first else (shape[3], *shape[1:3])
        if height and settings.size not in (None, height):
            raise MienError(f"{self._path} takes pictures that are {height} pixels high. Remove the setting size.")
        height = height or settings.size or SIZE
        self.size, self.grey = (height, width or height), channels == 1
        if self.grey and list in (type(settings.mean), type(settings.std)):
            raise MienError(f"{self._path} takes grey pictures, so mean and std must each be one number.")
        self._type = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)

    def _external_files(self) -> list[Path]:
        """A large network keeps its weights in files beside it."""
        folder, tensors = self._path.parent, self._model.graph.initializer
        names = sorted({entry.value for tensor in tensors for entry in tensor.external_data if entry.key == "location"})
        for name in names:
            if Path(name).is_absolute() or ".." in Path(name).parts or not (folder / name).is_file():
                raise MienError(f"{self._path} keeps its weights in {name!r}, which must lie in {folder} too.")
        return [folder / name for name in names]

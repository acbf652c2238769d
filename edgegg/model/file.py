"""The model file: a signature, a format version, a safetensors body and its SHA-256."""

import hashlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from edgegg.errors import InputError
from edgegg.files import PathLike, staged_file
from edgegg.limits import MAX_MODEL_BYTES, check_limit
from edgegg.model.stages import InputStage, Projection

if TYPE_CHECKING:
    from edgegg.model.model import Model

SIGNATURE = b"edgegg"
VERSION = 1
_HEAD = len(SIGNATURE) + 2
_DIGEST = hashlib.sha256().digest_size
# The file keeps every index in 32 bits, where a device may use eight.
_MAX_FILE_BYTES = 5 * MAX_MODEL_BYTES


def pack(model: "Model", record: dict[str, Any]) -> bytes:
    """The file's body. The same model always gives the same bytes."""
    header = {
        "rule": model.rule,
        "classes": model.classes.tolist(),
        "feature_names": model.feature_names,
        "unit": model.unit,
        "record": record,
    }
    arrays: dict[str, Any] = {
        "offset": model.stage.offset,
        "scale": model.stage.scale,
        "vertices": model.vertices,
        "vertex_classes": model.vertex_classes,
        "edges": model.edges,
    }
    if model.projection:
        header["shift"] = model.projection.shift
        arrays |= {"matrix": model.projection.matrix, "bias": model.projection.bias}
    arrays["header"] = np.frombuffer(json.dumps(header, sort_keys=True).encode(), np.uint8)
    return safetensors.numpy.save(arrays)


def _unpack(body: bytes) -> "Model":
    from edgegg.model.model import Model

    arrays = safetensors.numpy.load(body)
    header = json.loads(arrays["header"].tobytes())
    projected = "matrix" in arrays
    return Model(
        rule=header["rule"],
        classes=header["classes"],
        feature_names=header["feature_names"],
        stage=InputStage(arrays["offset"], arrays["scale"]),
        projection=(
            Projection(arrays["matrix"], arrays["bias"], header["shift"]) if projected else None
        ),
        vertices=arrays["vertices"],
        vertex_classes=arrays["vertex_classes"],
        edges=arrays["edges"],
        unit=header["unit"],
        record=dict(header["record"]),
    )


def save(model: "Model", path: PathLike) -> None:
    content = SIGNATURE + VERSION.to_bytes(2, "little") + pack(model, model.record)
    with staged_file(path) as staged:
        staged.write_bytes(content + hashlib.sha256(content).digest())


def load(path: PathLike) -> "Model":
    """Open a model file. Nothing in it is ever run."""
    path = Path(path)
    with path.open("rb") as file:
        head = file.read(_HEAD)
        if not head.startswith(SIGNATURE):
            raise InputError(f"{path} is not an edgegg model")
        version = int.from_bytes(head[len(SIGNATURE) :], "little")
        if version > VERSION:
            raise InputError(
                f"{path} has format version {version}, newer than the {VERSION} that this edgegg "
                "reads: upgrade edgegg"
            )
        check_limit(path.stat().st_size, _MAX_FILE_BYTES, f"bytes in {path}")
        rest = file.read()
    body, digest = rest[:-_DIGEST], rest[-_DIGEST:]
    if hashlib.sha256(head + body).digest() != digest:
        raise InputError(f"{path} is truncated or damaged: its checksum does not match")
    try:
        return _unpack(body)
    except (KeyError, TypeError, ValueError, RecursionError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} holds no valid model: {error}") from None

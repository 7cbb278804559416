"""MNIST, by LeCun, Cortes and Burges, shrunk to 16 × 16 pixels as in the TAFA paper."""

import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tafa.core import Array
from tafa.data.source import RemoteFile, Source, Table

SIDE = 16


@dataclass(frozen=True)
class Mnist(Source):
    files = tuple(
        RemoteFile(
            f"mnist/{name}-ubyte.gz",
            (
                f"https://ossci-datasets.s3.amazonaws.com/mnist/{name}-ubyte.gz",
                f"https://storage.googleapis.com/cvdf-datasets/mnist/{name}-ubyte.gz",
                f"http://yann.lecun.com/exdb/mnist/{name}-ubyte.gz",
            ),
            sha256=packed,
            copies=(unpacked,),
        )
        for name, (packed, unpacked) in {
            "train-images-idx3": (
                "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
                "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
            ),
            "train-labels-idx1": (
                "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
                "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
            ),
            "t10k-images-idx3": (
                "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
                "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
            ),
            "t10k-labels-idx1": (
                "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
                "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
            ),
        }.items()
    )

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        images, labels = read_images([folder / file.path for file in self.files])
        shrink = _bilinear_weights(28, SIDE)
        return pixel_table((shrink @ images @ shrink.T).clip(0, 1), labels)


def read_images(paths: list[Path]) -> tuple[Array, list[Array]]:
    """All images, and each set's labels. The paths are of images and labels, for each set."""
    contents = [gzip.decompress(path.read_bytes()) for path in paths]
    images = np.concatenate([np.frombuffer(each, np.uint8, offset=16) for each in contents[::2]])
    labels = [np.frombuffer(each, np.uint8, offset=8) for each in contents[1::2]]
    return images.reshape(-1, 28, 28) / np.float32(255), labels


def pixel_table(images: Array, labels: list[Array]) -> Table:
    return Table(
        names=[f"r{row}c{column}" for row, column in np.ndindex(images.shape[1:])],
        x=images.reshape(len(images), -1),
        y=np.concatenate(labels),
        n_classes=10,
        standardise=False,
        official_test=len(labels[1]),
    )


def _bilinear_weights(source: int, target: int) -> Array:
    """(target, source) weights of a triangle filter, widened so that shrinking does not alias."""
    step = source / target
    distance = np.abs(np.arange(source) + 0.5 - step * (np.arange(target)[:, None] + 0.5))
    weights = np.maximum(1 - distance / step, 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


DATASET = Mnist

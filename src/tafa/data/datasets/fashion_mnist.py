"""Fashion-MNIST, by Xiao, Rasul and Vollgraf. Each of its 784 pixels is bought alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tafa.data.datasets.mnist import pixel_table, read_images
from tafa.data.source import RemoteFile, Source, Table


@dataclass(frozen=True)
class FashionMnist(Source):
    # The checksums are of the unpacked files, since Debian packs them anew.
    shape = 70_000, 784
    files = tuple(
        RemoteFile(
            f"fashion-mnist/{name}-ubyte.gz",
            (
                f"https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion/{name}-ubyte.gz",
                f"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/{name}-ubyte.gz",
            ),
            sha256=sha256,
            installed=f"/usr/share/datasets/fashion-mnist/{name}-ubyte.gz",
        )
        for name, sha256 in {
            "train-images-idx3": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
            "train-labels-idx1": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
            "t10k-images-idx3": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
            "t10k-labels-idx1": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        }.items()
    )

    def table(self, folder: Path, rng: np.random.Generator) -> Table:
        return pixel_table(*read_images([folder / file.path for file in self.files]))


DATASET = FashionMnist

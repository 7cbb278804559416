"""The loss cache: each candidate's loss on each row. No λ changes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tafa.core import Array
from tafa.core.files import atomic
from tafa.core.tables import METADATA, open_table, read_table, write_table

NO_PARENT = -1
GROUP_VALUES = 2**20  # per Parquet row group, which bounds the memory of reading and writing


@dataclass(frozen=True, eq=False)
class LossCache:
    subsets: Array  # (candidates, features)
    rounds: Array  # (candidates,) the round that drew each; 0 is the random one
    parents: Array  # (candidates,) the candidate that each was mutated from, or NO_PARENT
    rows: Array  # the numbers of the training rows scored
    losses: Array  # (candidates, rows) float32

    def save(self, path: Path) -> None:
        """Write the losses to `path`, and `candidates.parquet` beside it."""
        candidates = {
            "candidate": np.arange(len(self.subsets)),
            "round": self.rounds,
            "parent": self.parents,
            "mask": pa.FixedSizeListArray.from_arrays(self.subsets.ravel(), self.subsets.shape[1]),
        }
        write_table(candidates, path.with_name("candidates.parquet"))
        columns = {"candidate": pa.int32(), "row": pa.int32(), "loss": pa.float32()}
        schema = pa.schema([(name, kind, False) for name, kind in columns.items()], METADATA)
        step = max(1, GROUP_VALUES // len(self.rows))
        with (
            atomic(path) as scratch,
            pq.ParquetWriter(
                scratch,
                schema,
                compression="none",
                use_dictionary=False,
                write_statistics=["candidate"],
                column_encoding=dict.fromkeys(["candidate", "row"], "DELTA_BINARY_PACKED"),
            ) as writer,
        ):
            for start in range(0, len(self.losses), step):
                block = self.losses[start : start + step]
                numbers = np.arange(start, start + len(block), dtype=np.int32)
                rows = np.tile(self.rows.astype(np.int32), len(block))
                group = [numbers.repeat(len(self.rows)), rows, block.ravel()]
                writer.write_table(pa.table(group, schema=schema), row_group_size=block.size)

    @classmethod
    def load(cls, path: Path) -> Self:
        candidates = read_table(path.with_name("candidates.parquet"))
        file = open_table(path)
        losses, filled = np.empty(file.metadata.num_rows, np.float32), 0
        for group in range(file.num_row_groups):
            values = file.read_row_group(group, ["loss"], use_threads=False)["loss"].to_numpy()
            losses[filled : filled + len(values)] = values
            filled += len(values)
        losses = losses.reshape(len(candidates), -1)
        masks = candidates["mask"].combine_chunks().flatten().to_numpy(zero_copy_only=False)
        return cls(
            subsets=masks.reshape(len(candidates), -1),
            rounds=candidates["round"].to_numpy(),
            parents=candidates["parent"].to_numpy(),
            rows=file.read_row_group(0, ["row"])["row"].to_numpy()[: losses.shape[1]],
            losses=losses,
        )

"""Cuts a stream of rows so that no group is split."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...core.errors import InputError, did_you_mean


def whole_groups(chunks: Iterator[pd.DataFrame], group: str) -> Iterator[pd.DataFrame]:
    """Holds back each chunk's last group, which may go on in the next. Groups that are done cost 8 bytes each."""
    done = np.zeros(0, np.uint64)
    held: pd.DataFrame | None = None
    for chunk in chunks:
        if group not in chunk.columns:
            raise InputError(f"The table has no column {group!r} to group by.{did_you_mean(group, map(str, chunk))}")
        if chunk[group].isna().any():
            raise InputError(f"The group column {group} has an empty cell. Give every row a group.")
        chunk = chunk if held is None else pd.concat([held, chunk])
        keys = pd.util.hash_array(chunk[group].astype(str).to_numpy(object))
        if (again := np.isin(keys, done)).any():
            raise InputError(
                f"The rows of group {chunk[group].iloc[again.argmax()]} are not together. Sort the file by {group}."
            )
        is_last = keys == keys[-1]
        held, done = chunk[is_last], np.union1d(done, keys[~is_last])
        if not is_last.all():
            yield chunk[~is_last]
    if held is not None:
        yield held

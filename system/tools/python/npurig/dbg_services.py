"""The offline debugger, with the interface of mindspore.offline_debug.dbg_services.

A wrong type raises TypeError and a wrong value ValueError. Use before initialize() raises
RuntimeError, and a file that cannot be read DumpError. Other threads run while a call reads.
"""

import math
import os
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from npurig import _debugger

__all__ = [
    "DbgServices",
    "DumpError",
    "Parameter",
    "TensorBaseData",
    "TensorData",
    "TensorInfo",
    "TensorStatData",
    "WatchpointHit",
    "get_version",
]

_T = TypeVar("_T")
_LAST_ID = 2**32 - 1
_DTYPES = {
    "bool": 1, "int8": 2, "int16": 3, "int32": 4, "int64": 5, "uint8": 6, "uint16": 7,
    "uint32": 8, "uint64": 9, "float16": 10, "float32": 11, "float64": 12, "bfloat16": 46,
}


def _typed(name: str, value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise TypeError(f"{name} must be of type {kind.__name__}, not {type(value).__name__}")
    return value


def _id(name: str, value: object) -> int:
    number = _typed(name, value, int)
    if not 0 <= number <= _LAST_ID:
        raise ValueError(f"{name} must be from 0 to {_LAST_ID}, not {number}")
    return number


def _iteration(value: object) -> int:
    return _LAST_ID if _typed("iteration", value, int) == -1 else _id("iteration", value)


def _ids(name: str, values: object) -> list[int] | None:
    if not isinstance(values, Collection) or (isinstance(values, str) and values != "*"):
        raise TypeError(f'{name} must be a list or set of ids, or "*"')
    return None if "*" in values else [_id(name, value) for value in values]


def _node(name: object, entry: object) -> tuple[str, list[int] | None, list[int] | None, bool]:
    keys = {"rank_id", "root_graph_id", "is_output"}
    if not isinstance(entry, Mapping):
        raise TypeError(f"the entry of node {name!r} must be a dict")
    if set(entry) != keys:
        raise ValueError(f"node {name!r} must have the keys {sorted(keys)}, not {list(entry)}")
    return (
        _typed("a node's name", name, str),
        _ids("rank_id", entry["rank_id"]),
        _ids("root_graph_id", entry["root_graph_id"]),
        _typed("is_output", entry["is_output"], bool),
    )


@dataclass(slots=True)
class TensorInfo:
    """Names one tensor. The iteration -1 is the folder "init"."""

    node_name: str
    slot: int
    iteration: int
    rank_id: int
    root_graph_id: int
    is_output: bool = True

    def __post_init__(self) -> None:
        self._checked()

    def _checked(self) -> tuple[str, int, int, int, int, bool]:
        return (
            _typed("node_name", self.node_name, str),
            _id("slot", self.slot),
            _iteration(self.iteration),
            _id("rank_id", self.rank_id),
            _id("root_graph_id", self.root_graph_id),
            _typed("is_output", self.is_output, bool),
        )


@dataclass(slots=True)
class Parameter:
    """A limit or a setting of a watchpoint. In a hit, it also says what was found."""

    name: str
    disabled: bool
    value: float
    hit: bool = False
    actual_value: float = 0.0

    def __post_init__(self) -> None:
        _typed("name", self.name, str)
        _typed("disabled", self.disabled, bool)
        _typed("value", self.value, float)


@dataclass(slots=True)
class WatchpointHit:
    """A tensor met the condition, or else error_code says why it could not be judged."""

    name: str
    slot: int
    condition: int
    watchpoint_id: int
    parameters: list[Parameter]
    error_code: int
    rank_id: int
    root_graph_id: int


@dataclass(slots=True)
class TensorData:
    """The elements in C order. A tensor that was not dumped has dtype 0 and no bytes."""

    data_ptr: bytes
    data_size: int
    dtype: int
    shape: list[int]


@dataclass(slots=True)
class TensorBaseData:
    """What the header says. A tensor that was not dumped has dtype 0 and size 0."""

    data_size: int
    dtype: int
    shape: list[int]


@dataclass(slots=True)
class TensorStatData:
    """Of the finite elements. With none, max_value is below min_value.

    neg_zero_count and pos_zero_count count the finite elements below and above zero.
    """

    data_size: int
    dtype: int
    shape: list[int]
    is_bool: bool
    max_value: float
    min_value: float
    avg_value: float
    count: int
    neg_zero_count: int
    pos_zero_count: int
    nan_count: int
    neg_inf_count: int
    pos_inf_count: int
    zero_count: int


class DumpError(RuntimeError):
    """A call met files that it could not read. `hits` holds what a check found in the others."""

    def __init__(self, errors: list[str], hits: list[WatchpointHit]) -> None:
        more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
        super().__init__(errors[0] + more)
        self.errors = errors
        self.hits = hits


def get_version() -> str:
    """The MindSpore release whose interface this is. MindInsight checks it against its own."""
    return "2.3.0"


class DbgServices:
    """Reads the dump below one folder, and never writes there."""

    def __init__(self, dump_file_path: str | os.PathLike[str]) -> None:
        self.dump_file_path = _typed("dump_file_path", os.fspath(dump_file_path), str)
        if not os.access(self.dump_file_path, os.R_OK):
            raise ValueError(f"cannot read {self.dump_file_path!r}")
        self.version = get_version()
        self._session: _debugger.Session | None = None

    @property
    def initialized(self) -> bool:
        return self._session is not None

    def initialize(self, net_name: str, is_sync_mode: bool = True, max_mem_usage: int = 0) -> int:
        """Starts afresh on one net, or on all for "". Both modes read every kind of file.

        max_mem_usage is in MiB, and 0 is no limit. It bounds what one read_tensors() returns.
        """
        _typed("is_sync_mode", is_sync_mode, bool)
        self._session = _debugger.Session(
            os.fsencode(self.dump_file_path),
            _typed("net_name", net_name, str),
            _id("max_mem_usage", max_mem_usage),
        )
        return 0

    def add_watchpoint(
        self,
        watchpoint_id: int,
        watch_condition: int,
        check_node_list: Mapping[str, Mapping[str, object]],
        parameter_list: Sequence[Parameter],
    ) -> int:
        """Replaces one with the same id. "*" stands for every node, rank or graph."""
        if _id("watch_condition", watch_condition) > _LAST_ID // 2:
            raise ValueError(f"there is no condition {watch_condition}")
        if not isinstance(check_node_list, Mapping):
            raise TypeError("check_node_list must be a dict")
        parameters = [_typed("a parameter", each, Parameter) for each in parameter_list]
        self._ready().add_watchpoint(
            _id("watchpoint_id", watchpoint_id),
            watch_condition,
            [_node(name, entry) for name, entry in check_node_list.items()],
            [(each.name, each.disabled, each.value) for each in parameters],
        )
        return 0

    def remove_watchpoint(self, watchpoint_id: int) -> int:
        """The id need not exist."""
        self._ready().remove_watchpoint(_id("watchpoint_id", watchpoint_id))
        return 0

    def check_watchpoints(
        self, iteration: int, error_on_no_value: bool = False
    ) -> list[WatchpointHit]:
        """The hits in the order of their tensors' times. Raises DumpError for a bad file."""
        found, errors = self._ready().check(
            _iteration(iteration), _typed("error_on_no_value", error_on_no_value, bool)
        )
        hits = [
            WatchpointHit(*hit[:4], [Parameter(*each) for each in hit[4]], *hit[5:])
            for hit in found
        ]
        if errors:
            raise DumpError(errors, hits)
        return hits

    def check_watchpoint_progress(self) -> float:
        """Of the latest check, from 0 to 100. Another thread may ask while it runs."""
        return self._ready().progress()

    def read_tensors(self, info: Sequence[TensorInfo]) -> list[TensorData]:
        return [
            TensorData(data, size, _DTYPES.get(kind, 0), shape)
            for kind, size, shape, data, _ in self._read("data", info)
        ]

    def read_tensor_base(self, info: Sequence[TensorInfo]) -> list[TensorBaseData]:
        return [
            TensorBaseData(size, _DTYPES.get(kind, 0), shape)
            for kind, size, shape, _, _ in self._read("base", info)
        ]

    def read_tensor_stats(self, info: Sequence[TensorInfo]) -> list[TensorStatData]:
        return [
            TensorStatData(
                size,
                _DTYPES.get(kind, 0),
                shape,
                kind == "bool",
                -sys.float_info.max if found[0] is None else found[0],
                sys.float_info.max if found[1] is None else found[1],
                (math.nan if found[3] else 0.0) if found[2] is None else found[2],
                *found[3:],
            )
            for kind, size, shape, _, found in self._read("statistics", info)
        ]

    def _ready(self) -> _debugger.Session:
        if self._session is None:
            raise RuntimeError("call initialize() first")
        return self._session

    def _read(
        self, what: Literal["data", "base", "statistics"], info: Sequence[TensorInfo]
    ) -> "list[_debugger._Tensor]":
        ids = [_typed("an entry of info", each, TensorInfo)._checked() for each in info]
        session = self._ready()
        try:
            tensors = session.read(what, ids)
        except RuntimeError as error:
            raise DumpError([str(error)], []) from None
        return [
            tensor or ("", 0, [], b"", (None, None, None, 0, 0, 0, 0, 0, 0, 0))
            for tensor in tensors
        ]

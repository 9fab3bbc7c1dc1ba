from typing import Literal

_Ids = list[int] | None
# Name, disabled, value, hit, actual value.
_Parameter = tuple[str, bool, float, bool, float]
# Name, slot, condition, watchpoint, parameters, error code, rank, graph.
_Hit = tuple[str, int, int, int, list[_Parameter], int, int, int]
# Max, min, mean, count, negative, positive, NaN, -Inf, +Inf, zero.
_Statistics = tuple[float | None, float | None, float | None, int, int, int, int, int, int, int]
# Type, size in bytes, shape, data, statistics.
_Tensor = tuple[str, int, list[int], bytes, _Statistics]

class Session:
    def __init__(self, root: bytes, net_name: str, memory_limit_mib: int) -> None: ...
    def add_watchpoint(
        self,
        watchpoint_id: int,
        condition: int,
        nodes: list[tuple[str, _Ids, _Ids, bool]],
        parameters: list[tuple[str, bool, float]],
    ) -> None: ...
    def remove_watchpoint(self, watchpoint_id: int) -> None: ...
    def check(self, iteration: int, error_on_no_value: bool) -> tuple[list[_Hit], list[str]]: ...
    def progress(self) -> float: ...
    def read(
        self,
        what: Literal["data", "base", "statistics"],
        ids: list[tuple[str, int, int, int, int, bool]],
    ) -> list[_Tensor | None]: ...

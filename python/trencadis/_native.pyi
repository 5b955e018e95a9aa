from collections.abc import Sequence
from typing import Any, SupportsFloat, SupportsIndex, final

version: str

class Error(RuntimeError): ...
class InputError(Error, ValueError): ...

@final
class Kernel:
    @property
    def parameters(self) -> list[tuple[str, str]]: ...
    @property
    def warnings(self) -> str: ...
    @property
    def object(self) -> bytes: ...
    def __call__(
        self,
        *arguments: Any,
        index_space: SupportsIndex | Sequence[SupportsIndex],
        device: str | None = None,
        pads: dict[str, SupportsFloat] | None = None,
        **arguments_by_name: Any,
    ) -> None: ...

def load(path: bytes, text: str | None, arch: str, entry: str, flags: list[bytes], /) -> Kernel: ...
def devices() -> list[tuple[str, str]]: ...

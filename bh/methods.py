"""A method for each operation, made on demand so that no call has to load the registry.

Editors and type checkers read methods.pyi instead, which scripts/reference.py writes.
"""

lazy from bh.local import describe


class Method:
    def __init__(self, client: Methods, name: str) -> None:
        self._client = client
        self.__name__ = name

    def __call__(self, /, *args: object, **fields: object) -> object:
        return self._client.call(self.__name__, *args, **fields)

    def __repr__(self) -> str:
        return f"<bh operation {self.__name__}>"

    @property
    def __doc__(self) -> str | None:
        return describe(self.__name__).function.__doc__

    @property
    def __signature__(self) -> object:
        return describe(self.__name__).signature


class Methods:
    def call(self, op: str, /, *args: object, **fields: object) -> object:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Method:
        if name.startswith("_"):
            raise AttributeError(name)
        return Method(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *operation_names()]


def operation_names() -> list[str]:
    """From the stub, since loading the registry takes longer than most scripts."""
    with open(f"{__file__}i", encoding="utf-8") as stub:
        return sorted({line[8 : line.index("(")] for line in stub if line.startswith("    def ")})

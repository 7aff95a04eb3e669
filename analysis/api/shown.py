"""What all results have in common towards the user."""


class Shown:
    """A result that offers Tab only its documented names."""

    _documented: tuple[str, ...] = ()

    def __dir__(self) -> list[str]:
        return sorted(self._documented)

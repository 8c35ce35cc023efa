"""The ranges of a method's settings."""

from talkover.errors import TalkoverError


def check_limits(tuning: object, **limits: tuple[float, float]) -> None:
    """Refuse any named field of `tuning` that is set and lies outside its limits."""
    for name, (least, most) in limits.items():
        if (value := getattr(tuning, name)) is not None and not least <= value <= most:
            raise TalkoverError(f"--tune {name} must be from {least:g} to {most:g}, not {value:g}")

"""How a number is written for people, the same in every kind of output."""


def points(value: float) -> str:
    """Return a difference or an accuracy with one decimal, or two if one would hide its sign."""
    return f"{value:z.2f}" if 0 < abs(value) < 0.05 else f"{value:z.1f}"


def interval(low: float | None, high: float | None) -> str:
    """Return `[1.6, 6.7]`, or `cannot tell`."""
    return "cannot tell" if low is None or high is None else f"[{points(low)}, {points(high)}]"


def p_value(p: float | None) -> str:
    """Return `.042` or `<.001`, or nothing where there was no test."""
    if p is None:
        return ""
    return "<.001" if p < 0.001 else "1" if p >= 0.9995 else f"{p:.3f}".removeprefix("0")

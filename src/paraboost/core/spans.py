"""Runs of splits or of models, as wildcards and command lines write them: `3` or `1-10`, counted from one."""


def span_text(span: range) -> str:
    return str(span.stop) if len(span) == 1 else f"{span.start + 1}-{span.stop}"


def parse_span(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first) - 1, int(last or first))


def even_spans(items: int, count: int) -> list[range]:
    """About `count` runs of nearly equal length."""
    count = max(1, min(items, count))
    return [range(items * part // count, items * (part + 1) // count) for part in range(count)]

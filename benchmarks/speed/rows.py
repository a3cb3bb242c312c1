"""The rows of the tables. A section yields dicts from column to text, and its docstring is its method."""

import inspect


def duration(seconds):
    return f"{seconds:,.2f} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def verdict(target, is_met):
    return {"target": f"{target}: {'met' if is_met else 'MISSED'}"}


def speedup(what, given, ours, baseline, theirs, least=None):
    """A row for what should be faster than its baseline, by `least` times if that is given."""
    row = _timed(what, given, ours, baseline, theirs) | {"speed-up": f"{theirs / ours:.2f}x"}
    return row | (verdict(f"at least {least}x", theirs / ours >= least) if least else {})


def overhead(what, given, ours, baseline, theirs, most=None):
    """A row for what does its baseline's work and more, in at most `most` times as long if that is given."""
    row = _timed(what, given, ours, baseline, theirs) | {"ours / baseline": f"{ours / theirs:.2f}"}
    return row | (verdict(f"at most {most}", ours / theirs <= most) if most else {})


def _timed(what, given, ours, baseline, theirs):
    return {"what": what, "input": given, "ours": duration(ours), "baseline": baseline, "its time": duration(theirs)}


def print_table(title, method, rows):
    """Each row as soon as it is measured. One with a column that the table lacks starts a new table."""
    print(f"\n## {title}\n\n{inspect.cleandoc(method)}", flush=True)
    columns = []
    for row in rows:
        if not row.keys() <= set(columns):
            columns = list(row)
            print(f"\n| {' | '.join(columns)} |\n{'| --- ' * len(columns)}|")
        print(f"| {' | '.join(str(row.get(column, '')) for column in columns)} |", flush=True)

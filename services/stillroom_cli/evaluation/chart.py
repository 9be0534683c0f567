"""A report as four small bar charts in one SVG."""

from html import escape

from stillroom_cli.evaluation.report import EvaluationReport, heading

_PANELS = (
    ("Evidence recall (higher is better)", "evidence_recall", ".2f"),
    ("Context tokens, mean", "context_tokens", ",.0f"),
    ("Vector-store calls", "vector_store_calls", ","),
    ("Latency p50, ms", "latency_p50_ms", ".1f"),
)
_COLOURS = ("#a8a69c", "#c98a3d", "#1f7a68")
_PANEL_WIDTH, _PANEL_HEIGHT, _LABEL_WIDTH, _BAR_WIDTH = 400, 136, 116, 200


def as_svg(report: EvaluationReport) -> str:
    title = escape("".join(character for character in heading(report) if character.isprintable()))
    width, height = 2 * _PANEL_WIDTH + 28, 2 * _PANEL_HEIGHT + 64
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" '
        'role="img" font-family="system-ui, sans-serif" font-size="13" fill="#22251f">',
        f"<title>{title}</title>",
        '<rect width="100%" height="100%" rx="10" fill="#fbfaf7"/>',
        f'<text x="28" y="36" font-size="16" font-weight="600">{title}</text>',
    ]
    for index, (label, field, style) in enumerate(_PANELS):
        parts.append(f'<g transform="translate({28 + index % 2 * _PANEL_WIDTH} {76 + index // 2 * _PANEL_HEIGHT})">')
        parts += [f'<text font-weight="600">{label}</text>', *_bars(report, field, style), "</g>"]
    return "\n".join([*parts, "</svg>\n"])


def _bars(report: EvaluationReport, field: str, style: str) -> list[str]:
    values = {name: getattr(figures, field) for name, figures in report.strategies.items()}
    largest = max(value or 0 for value in values.values()) or 1
    bars = []
    for row, (name, value) in enumerate(values.items()):
        top, length = 14 + row * 28, max(1, round(_BAR_WIDTH * (value or 0) / largest))
        shown = "none" if value is None else format(value, style)
        bars += [
            f'<text y="{top + 14}" fill="#5d6159">{name}</text>',
            f'<rect x="{_LABEL_WIDTH}" y="{top}" width="{length}" height="20" rx="3" fill="{_COLOURS[row]}"/>',
            f'<text x="{_LABEL_WIDTH + length + 8}" y="{top + 14}">{shown}</text>',
        ]
    return bars

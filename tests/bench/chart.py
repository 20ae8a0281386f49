"""Shows figures as groups of horizontal bars in SVG, or as Markdown tables."""

from collections import namedtuple
from html import escape

# `rows` maps a group's label to a value for each series.
Panel = namedtuple("Panel", "title rows number_format")

WIDTH, MARGIN, BARS_LEFT, LONGEST_BAR, BAR_HEIGHT = 760, 20, 160, 440, 16
COLOURS = ("#0072b2", "#d55e00", "#8c8c8c", "#009e73", "#cc79a7", "#e69f00")


def text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def draw_group(label, values, panel, names, top):
    scale = LONGEST_BAR / (max(max(row) for row in panel.rows.values()) or 1)
    yield text(MARGIN, top + BAR_HEIGHT * len(values) / 2 + 4, label)
    for index, (name, value) in enumerate(zip(names, values)):
        y, length = top + index * BAR_HEIGHT, max(value, 0) * scale
        yield (f'<rect x="{BARS_LEFT}" y="{y}" width="{length:.1f}" height="{BAR_HEIGHT - 2}" '
               f'fill="{COLOURS[index % len(COLOURS)]}"/>')
        yield text(BARS_LEFT + length + 6, y + 11, f"{value:{panel.number_format}} {name}", 'font-size="12"')


def draw(panels, names, caption):
    shapes, y = [], MARGIN
    for panel in panels:
        shapes.append(text(MARGIN, y + 14, panel.title, 'font-size="15" font-weight="bold"'))
        y += 28
        for label, values in panel.rows.items():
            shapes.extend(draw_group(label, values, panel, names, y))
            y += BAR_HEIGHT * len(values) + 10
        y += 12
    shapes.append(text(MARGIN, y + 4, caption, 'font-size="11" fill="#555"'))
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + MARGIN}" width="{WIDTH}" '
        f'height="{y + MARGIN}" font-family="sans-serif" font-size="13" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>', *shapes, "</svg>\n"])


def print_table(panel, names):
    print(f"\n{panel.title}\n\n| | {' | '.join(names)} |\n|---|{'---:|' * len(names)}")
    for row, values in panel.rows.items():
        print(f"| {row} | {' | '.join(format(value, panel.number_format) for value in values)} |")

"""The app's colours."""

# Okabe and Ito's colours, then three of Tol's: all stay apart for colour-blind readers, on light and dark.
PALETTE = ["#2A8FD0", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56C4E9", "#C9BE2B", "#7B68C8", "#AA3355", "#88AA88"]
BLUE, ORANGE, GREEN, PINK = PALETTE[:4]
GREY = "#8895A2"
# A map needs more. Its names and its legend tell these apart.
MAP_PALETTE = [*PALETTE, "#9C6B30", "#44CCAA", "#EE8877", "#3355BB", "#77BB33", "#BB55CC", "#117788", "#DDB088"]
RAMP = ["#5B3FA0", "#3B6FB6", "#2A9D9F", "#4DBD6B", "#B5C92B", "#F0B429"]  # from low numbers to high
_KINDS = {"entity": BLUE, "category": ORANGE, "word": GREEN}


def colour_of(kind: str) -> str:
    return _KINDS.get(kind, PINK)


LAYER_COLOURS = ["#6C757D", "#E03131", "#7950F2", "#0CA678"]  # These outline the squares of labels and words.

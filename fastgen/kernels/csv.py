"""Finding where the rows of CSV end."""

from fastgen.compiler import kernel
from fastgen.spec.arrays import Text

_QUOTE, _LINE_END, _OTHER_LINE_END = b'"\n\r'


@kernel
def last_row_end(text: Text, delimiter: int) -> int:
    """Of CSV, in which only a quote at the start of a cell opens it."""
    end, is_quoted, may_open = 0, False, True
    for at in range(len(text)):
        if text[at] == _QUOTE and (is_quoted or may_open):
            is_quoted, may_open = not is_quoted, True  # a second quote opens it again
        elif not is_quoted:
            is_line_end = text[at] in (_LINE_END, _OTHER_LINE_END)
            end, may_open = at + 1 if is_line_end else end, is_line_end or text[at] == delimiter
    return end

"""The one reader and the one writer of tables, whatever their format."""

from .content import Content, TableOptions, TableSource, decode, open_content, path_of, sources_in
from .reader import (
    is_named_table,
    open_dump,
    open_stream,
    read_pipe,
    read_table,
    without_broken_rows,
)
from .records import json_records
from .table import ANNOTATOR, ID, ITEM, LABEL, TEXT, Problem, Role, Row, Table, cell_text, plain
from .writer import check_fits, check_format, check_output, fits_excel, json_line, write_table

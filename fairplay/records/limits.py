"""This module sets limits on the size of input. Each is far above what a real site produces."""

# The size of one record, after any long text in it has been cut.
MAX_RECORD_BYTES = 1 << 20
# A record up to this size is held in memory so that its long text can be cut.
MAX_UNCUT_CHARACTERS = 16 << 20
# Long text is cut to this length. It exceeds every length that a field may have, so the reader of
# the field still notices that the text was too long.
CUT_TEXT_CHARACTERS = 4200
# The length of a seat's name or device.
MAX_LABEL_CHARACTERS = 2048
# The number of seats at one table.
MAX_SEATS = 2000
# The length of an id. At four bytes for each character, it still fits in a PostgreSQL index.
MAX_ID_LENGTH = 512
MAX_EVENTS = 100_000
# The depth of JSON lists and objects, which must stay below Python's recursion limit.
MAX_NESTING = 200

# A sheet's header must lie within this many columns and filled rows.
MAX_COLUMNS = 2000
MAX_TITLE_ROWS = 200
# A quoted CSV cell that spans more lines than this is taken for a quote that was never closed.
MAX_LINES_OF_A_ROW = 200

# A gzip stream may unpack to `GZIP_FREE_BYTES` plus `GZIP_RATIO` times its packed size. Real
# records unpack to about ten times their size.
GZIP_FREE_BYTES = 32 << 20
GZIP_RATIO = 200
# The part of an oversize line that exceeds the record limit is cheap to read, so those bytes have a
# larger allowance of their own.
GZIP_FREE_SKIPPED_BYTES = 1 << 30
# A gzip stream may hold `GZIP_FREE_LINES` lines plus `GZIP_LINES_PER_BYTE` for each packed byte. No
# real line packs into half a byte.
GZIP_FREE_LINES = 100_000
GZIP_LINES_PER_BYTE = 2

# A Parquet file may unpack to `PARQUET_FREE_BYTES` plus `PARQUET_RATIO` times its size, and may
# hold `PARQUET_FREE_ROWS` rows plus `PARQUET_ROWS_PER_BYTE` for each of its bytes.
PARQUET_FREE_BYTES = 32 << 20
PARQUET_RATIO = 200
PARQUET_FREE_ROWS = 100_000
PARQUET_ROWS_PER_BYTE = 2

# A workbook may unpack to `WORKBOOK_FREE_BYTES` plus `WORKBOOK_RATIO` times its packed size, but
# never to more than `MAX_WORKBOOK_BYTES`.
WORKBOOK_FREE_BYTES = 4 << 20
WORKBOOK_RATIO = 100
MAX_WORKBOOK_BYTES = 128 << 20
# The number of worksheets in one workbook.
MAX_SHEETS = 500

"""How much input may bring. Each limit lies well above what a real site or club produces."""

MAX_RECORD_BYTES = 1 << 20
MAX_SEATS = 2000
MAX_EVENTS = 100_000
MAX_NESTING = 200

MAX_COLUMNS = 2000
MAX_TITLE_ROWS = 200
MAX_LINES_OF_A_ROW = 200

# Real records unpack to about ten times their size, and no real line packs into half a byte.
GZIP_FREE_BYTES = 32 << 20
GZIP_FREE_SKIPPED_BYTES = 1 << 30  # Passing over the rest of a long line costs little.
GZIP_RATIO = 200
GZIP_FREE_LINES = 100_000
GZIP_LINES_PER_BYTE = 2

MAX_WORKBOOK_BYTES = 128 << 20
WORKBOOK_FREE_BYTES = 4 << 20
WORKBOOK_RATIO = 100
MAX_SHEETS = 500

"""DataFrames for analysts. Nothing here writes to a site's database."""

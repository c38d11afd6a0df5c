"""Cases, reports and decisions. The API and the console call these functions, and no others."""

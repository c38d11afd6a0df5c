"""The batch work: imports, scans, analysts' detectors, the nightly schedule, alerts and workers."""

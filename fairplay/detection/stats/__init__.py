"""Mathematics that knows no game. Of the rest of detection it may use only `priors`."""

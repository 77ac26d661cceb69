"""Meta's FBOSS, with BGP++."""

"""Questions asked of a routed design."""

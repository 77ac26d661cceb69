"""SONiC, whose BGP is FRR's."""

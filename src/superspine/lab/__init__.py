"""The design on real FRR routers, in Linux namespaces."""

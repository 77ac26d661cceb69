"""The Prometheus exporter, its alerts, and automatic drains."""

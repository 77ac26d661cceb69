"""The Dimmer on a real cluster: meters from Prometheus, and GPU limits over Redfish."""

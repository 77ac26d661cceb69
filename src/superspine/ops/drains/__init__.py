"""Taking routers out of service, if that is safe."""

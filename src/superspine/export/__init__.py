"""Switch configs and files for other tools, one module a target."""

"""The `export` command's targets, and the exchange of records with other tools."""

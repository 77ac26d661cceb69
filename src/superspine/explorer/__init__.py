"""`superspine serve`: the design in a browser."""

"""From a region file to a Network: sizing, wiring, ports, optics, addresses and buffers."""

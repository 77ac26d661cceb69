"""Reading records from NetBox, and adding a design to it."""

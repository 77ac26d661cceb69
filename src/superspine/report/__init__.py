"""What a plan hands to its reader: the summary, the tables and the HTML report."""
